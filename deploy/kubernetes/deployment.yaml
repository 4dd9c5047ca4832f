# An app with Respite beside it. Needs Kubernetes 1.29 or later, and a Secret with Redis's password:
#   kubectl create secret generic redis --from-file=password
apiVersion: v1
kind: ConfigMap
metadata:
  name: respite
data:
  config.yaml: |
    environment: prod
    upstream:
      url: redis://redis:6379
      password_file: /run/secrets/redis/password
    log_format: json
    caches:
      - match: "ranking:*"
        name: ranking
        ttl: 15m
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  replicas: 2
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      # The PodMonitor selects the second label.
      labels: {app: shop, respite: enabled}
    spec:
      initContainers:
        - name: respite
          image: respite:0.1.0
          # A native sidecar: it is ready before the app starts, and is stopped after the app has exited.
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
            # Above the worst case that `respite check` prints for the default limits.
            limits: {memory: 1100Mi}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          # Whole directories: a file mounted with subPath is never updated.
          volumeMounts:
            - {name: respite-config, mountPath: /etc/respite, readOnly: true}
            - {name: respite-secret, mountPath: /run/secrets/redis, readOnly: true}
      containers:
        - name: shop
          image: registry.example.com/shop:1.0
          env:
            - {name: REDIS_HOST, value: 127.0.0.1}
            - {name: REDIS_PORT, value: "6380"}
            # Respite asks the app for the same password as Redis did.
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef: {name: redis, key: password}
      volumes:
        - name: respite-config
          configMap: {name: respite}
        - name: respite-secret
          # Optional, for a Redis without a password. Respite does not start without a file that its settings name.
          secret: {secretName: redis, optional: true}
