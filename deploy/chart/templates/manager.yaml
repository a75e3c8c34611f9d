{{- $shared := dict "root" . "component" "manager" -}}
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
        {{- with .Values.manager.volumeMounts }}
        volumeMounts:
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with .Values.manager.volumes }}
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
