apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - deployment.yaml
components:
  - ../respite
images:
  - {name: respite, newName: registry.example.com/respite}
configMapGenerator:
  - name: respite
    files: [config.yaml]
    # With a fixed name, a change is reloaded in place. Without this line, it replaces the pods.
    options: {disableNameSuffixHash: true}
