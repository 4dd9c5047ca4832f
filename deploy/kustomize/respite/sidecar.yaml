apiVersion: apps/v1
# The target in kustomization.yaml overrides the kind and the name.
kind: Deployment
metadata:
  name: any
spec:
  template:
    metadata:
      labels: {respite: enabled}
    spec:
      initContainers:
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
      volumes:
        - name: respite-config
          configMap: {name: respite}
        - name: respite-secret
          secret: {secretName: redis, optional: true}
