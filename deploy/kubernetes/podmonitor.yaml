# Makes the Prometheus Operator scrape every Respite in this namespace.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: respite
spec:
  selector:
    matchLabels: {respite: enabled}
  podMetricsEndpoints:
    - port: respite-admin
      # The alerts and the dashboard group by job, so make it the workload's name.
      relabelings:
        - sourceLabels: [__meta_kubernetes_pod_controller_name]
          regex: (.+)
          targetLabel: job
        # A Deployment's pods belong to a ReplicaSet, whose name ends in a hash.
        - sourceLabels: [__meta_kubernetes_pod_controller_kind, __meta_kubernetes_pod_controller_name]
          regex: ReplicaSet;(.+)-[^-]+
          targetLabel: job
