{{ include "respite.configMap" . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels:
        app: shop
        {{- include "respite.labels" . | nindent 8 }}
    spec:
      initContainers:
        {{- include "respite.container" . | nindent 8 }}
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
        {{- include "respite.volumes" . | nindent 8 }}
