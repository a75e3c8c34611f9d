{{- range $name, $spec := .Values.plugins }}
{{- if or (kindIs "map" $spec) $spec }}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: {{ quote $name }}
  labels:
    {{- include "tack.labels" "plugin" | nindent 4 }}
spec:
  source: { {{- eq $name "rules" | ternary "builtin" "bundled" }}: {{ quote $name }}}
  {{- if and (kindIs "map" $spec) $spec }}
  {{- toYaml $spec | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}
