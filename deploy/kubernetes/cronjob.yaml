# Precomputes a key every 5 minutes, so that the app never misses it. The TTL outlasts two failed runs.
# Uses the ConfigMap and the Secret of deployment.yaml.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: ranking
spec:
  schedule: "*/5 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 240
      template:
        spec:
          restartPolicy: Never
          initContainers:
            # A step of its own, not a pipe: if the query fails halfway, nothing is published.
            - name: compute
              image: registry.example.com/shop:1.0
              command: [sh, -c, "shop print-ranking > /work/value"]
              volumeMounts:
                - {name: work, mountPath: /work}
            - name: respite
              image: respite:0.1.0
              restartPolicy: Always
              env:
                - name: POD_IP
                  valueFrom:
                    fieldRef: {fieldPath: status.podIP}
                - {name: RESPITE_ADMIN, value: "[$(POD_IP)]:9379"}
                - {name: RESPITE_CONFIG, value: /etc/respite/config.yaml}
              ports:
                - {name: respite-admin, containerPort: 9379}
              startupProbe:
                httpGet: {path: /readyz, port: 9379}
                periodSeconds: 1
                failureThreshold: 30
              livenessProbe:
                httpGet: {path: /healthz, port: 9379}
                timeoutSeconds: 5
              resources:
                requests: {cpu: 100m, memory: 32Mi}
                limits: {memory: 1100Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: respite-config, mountPath: /etc/respite, readOnly: true}
                - {name: respite-secret, mountPath: /run/secrets/redis, readOnly: true}
          containers:
            - name: seed
              image: respite:0.1.0
              command: [sh, -c, "respite seed ranking:global --replace --ttl 16m < /work/value"]
              env:
                - {name: RESPITE_CONFIG, value: /etc/respite/config.yaml}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
                seccompProfile: {type: RuntimeDefault}
              volumeMounts:
                - {name: work, mountPath: /work, readOnly: true}
                - {name: respite-config, mountPath: /etc/respite, readOnly: true}
                - {name: respite-secret, mountPath: /run/secrets/redis, readOnly: true}
          volumes:
            - {name: work, emptyDir: {}}
            - name: respite-config
              configMap: {name: respite}
            - name: respite-secret
              secret: {secretName: redis, optional: true}
