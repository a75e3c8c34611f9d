{{/* Names are fixed, as a cluster has one Tack. */}}

{{/* The labels of a component, which is the argument. */}}
{{- define "tack.labels" -}}
app.kubernetes.io/name: tack
app.kubernetes.io/component: {{ . }}
{{- end }}

{{- define "tack.image" -}}
{{- $repository := required "image.repository is not set; push the image with 'make image PUSH=REGISTRY/tack', and pass --set image.repository=REGISTRY/tack" .Values.image.repository }}
{{- if .Values.image.digest }}
{{- printf "%s@%s" $repository .Values.image.digest }}
{{- else }}
{{- printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) }}
{{- end }}
{{- end }}

{{/*
A pod template as far as the manager and the agent share it. It takes the root
and the component, and may take more annotations. It leaves the pod's spec open
for more fields.
*/}}
{{- define "tack.pod" -}}
{{- $own := index .root.Values .component -}}
metadata:
  labels:
    {{- merge (include "tack.labels" .component | fromYaml) ($own.podLabels | default dict) | toYaml | nindent 4 }}
  {{- with merge (dict) (.annotations | default dict) ($own.podAnnotations | default dict) }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: tack-{{ .component }}
  enableServiceLinks: false
  {{- with .root.Values.image.pullSecrets }}
  imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
  {{- end }}
  {{- range $field := list "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
  {{- with index $own $field }}
  {{- dict $field . | toYaml | nindent 2 }}
  {{- end }}
  {{- end }}
{{- end }}

{{/* The same for their containers. It leaves the list of arguments open. */}}
{{- define "tack.container" -}}
{{- $own := index .root.Values .component -}}
name: {{ .component }}
image: {{ include "tack.image" .root | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- pick $own "resources" "securityContext" | toYaml | nindent 0 }}
startupProbe:
  httpGet: {path: /healthz, port: health}
  periodSeconds: 2
  timeoutSeconds: 2
  failureThreshold: 60
livenessProbe:
  httpGet: {path: /healthz, port: health}
  timeoutSeconds: 5
  failureThreshold: 6
readinessProbe:
  httpGet: {path: /readyz, port: health}
  timeoutSeconds: 5
args:
- {{ .component }}
- --log-level={{ .root.Values.log.level }}
- --log-format={{ .root.Values.log.format }}
{{- end }}

{{/*
Binds the ClusterRole called "role" to a component's account: in each of
"namespaces", or else in the whole cluster.
*/}}
{{- define "tack.bind" -}}
{{- range .namespaces | default (list "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if . }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ $.role }}
  {{- with . }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "tack.labels" $.component | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $.role }}}
subjects:
- {kind: ServiceAccount, namespace: {{ quote $.root.Release.Namespace }}, name: tack-{{ $.component }}}
{{- end }}
{{- end }}
