# Adds Respite to each workload that has the label `respite: enabled`. See ../example for how to use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: sidecar.yaml
    target:
      kind: Deployment|StatefulSet|DaemonSet
      labelSelector: respite=enabled
