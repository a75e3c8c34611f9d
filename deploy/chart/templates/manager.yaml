{{- /*
The plugins' keys are annotations of the pod, mounted as files. In a ConfigMap,
whoever may install a plugin could replace them. A change also restarts the managers.
*/ -}}
{{- $keys := dict }}
{{- $files := list }}
{{- range $name, $pem := .Values.manager.pluginKeys }}
{{- $annotation := print "plugin-key.apps.tack.dev/" $name }}
{{- $_ := set $keys $annotation $pem }}
{{- $files = append $files (dict "path" $name "fieldRef" (dict "fieldPath" (printf "metadata.annotations['%s']" $annotation))) }}
{{- end }}
{{- $volumes := .Values.manager.volumes | default list }}
{{- $mounts := .Values.manager.volumeMounts | default list }}
{{- if $files }}
{{- $volumes = append $volumes (dict "name" "plugin-keys" "downwardAPI" (dict "items" $files)) }}
{{- $mounts = append $mounts (dict "name" "plugin-keys" "mountPath" "/etc/tack/plugin-keys" "readOnly" true) }}
{{- end }}
{{- $shared := dict "root" . "component" "manager" "annotations" $keys -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tack-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
spec:
  replicas: {{ .Values.manager.replicas }}
  # A manager is ready before it has compiled the plugins. This gives a new one
  # time to, before an old one goes.
  minReadySeconds: 15
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      {{- include "tack.labels" "manager" | nindent 6 }}
  template:
    {{- include "tack.pod" $shared | nindent 4 }}
      topologySpreadConstraints:
      {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
      - topologyKey: {{ . }}
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            {{- include "tack.labels" "manager" | nindent 12 }}
      {{- end }}
      containers:
      - {{ include "tack.container" $shared | indent 8 | trim }}
        - --leader-elect
        - --system-namespace={{ .Release.Namespace }}
        - --plugin-dir=/plugins
        {{- range $files }}
        - --plugin-key=/etc/tack/plugin-keys/{{ .path }}
        {{- end }}
        - --controllers={{ join "," .Values.controllers }}
        {{- with .Values.namespaces }}
        - --namespaces={{ join "," . }}
        {{- end }}
        {{- range .Values.manager.podNetwork }}
        - {{ printf "--pod-network=%s" . | quote }}
        {{- end }}
        {{- range .Values.manager.args }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
        {{- with .Values.manager.env }}
        env:
        {{- toYaml . | nindent 8 }}
        {{- end }}
        {{- with $mounts }}
        volumeMounts:
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $volumes }}
      volumes:
      {{- toYaml . | nindent 6 }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tack-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "tack.labels" "manager" | nindent 6 }}
