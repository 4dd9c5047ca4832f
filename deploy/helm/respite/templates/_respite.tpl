{{/* Each template takes the top-level context of the chart that depends on this one. */}}

{{- define "respite.name" -}}
{{ .Release.Name }}-{{ .Chart.Name }}-respite
{{- end }}

{{/* For the pod's labels. The PodMonitor selects it. */}}
{{- define "respite.labels" -}}
respite: enabled
{{- end }}

{{/* For initContainers, ahead of any that use Redis. */}}
{{- define "respite.container" -}}
- name: respite
  image: {{ .Values.respite.image | quote }}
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
  resources: {{ toJson .Values.respite.resources }}
  securityContext:
    runAsNonRoot: true
    readOnlyRootFilesystem: true
    allowPrivilegeEscalation: false
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  volumeMounts:
    - {name: respite-config, mountPath: /etc/respite, readOnly: true}
    - {name: respite-secret, mountPath: /run/secrets/redis, readOnly: true}
{{- end }}

{{- define "respite.volumes" -}}
- name: respite-config
  configMap:
    name: {{ include "respite.name" . | quote }}
- name: respite-secret
  secret:
    secretName: {{ .Values.respite.secretName | quote }}
    optional: true
{{- end }}

{{- define "respite.configMap" -}}
{{- $settings := .Values.respite.settings -}}
{{- $_ := required "respite.settings.environment is required" $settings.environment -}}
{{- $_ := required "respite.settings.upstream.url is required" $settings.upstream.url -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "respite.name" . | quote }}
data:
  config.yaml: {{ toYaml $settings | quote }}
{{- end }}
