apiVersion: v2
name: respite
description: Templates that add the Respite sidecar to a workload
type: library
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
