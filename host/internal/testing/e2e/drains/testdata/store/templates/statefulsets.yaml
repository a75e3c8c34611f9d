{{- range $zone := .Values.zones }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $.Release.Name }}-{{ $zone }}
  labels:
    app: {{ $.Release.Name }}
spec:
  replicas: {{ $.Values.replicas }}
  serviceName: {{ $.Release.Name }}
  podManagementPolicy: {{ $.Values.podManagementPolicy }}
  updateStrategy:
    {{- toYaml $.Values.updateStrategy | nindent 4 }}
  selector:
    matchLabels:
      app: {{ $.Release.Name }}
      zone: {{ $zone }}
  template:
    metadata:
      labels:
        app: {{ $.Release.Name }}
        zone: {{ $zone }}
      {{- with $.Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      nodeSelector:
        topology.kubernetes.io/zone: {{ $zone }}
        {{- with $.Values.nodeSelector }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      containers:
      - name: store
        image: {{ $.Values.image | quote }}
        ports:
        - name: http
          containerPort: 8080
{{- end }}
