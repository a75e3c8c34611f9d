{{- if .Values.agent.enabled }}
{{- if not (has "crr" .Values.controllers) }}
{{- fail "the agent has nothing to do without controller crr; add it to controllers, or set agent.enabled=false" }}
{{- end }}
{{- $shared := dict "root" . "component" "agent" -}}
{{- $socket := .Values.agent.criSocket -}}
{{- $port := .Values.agent.healthPort | default 8082 | int -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tack-agent
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "agent" | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-agent
  labels:
    {{- include "tack.labels" "agent" | nindent 4 }}
rules:
- apiGroups: [apps.tack.dev]
  resources: [containerrecreaterequests]
  verbs: [get, list, watch]
- apiGroups: [apps.tack.dev]
  resources: [containerrecreaterequests/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- include "tack.bind" (dict "root" . "component" "agent" "role" "tack-agent") }}
---
# All agents share an account, so RBAC cannot tell them apart. The API server
# can: a pod's token names its node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-agent
  labels:
    {{- include "tack.labels" "agent" | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apps.tack.dev]
      apiVersions: ["*"]
      resources: [containerrecreaterequests/status]
      operations: [UPDATE]
  matchConditions:
  - name: by-an-agent
    expression: request.userInfo.username == 'system:serviceaccount:{{ .Release.Namespace }}:tack-agent'
  variables:
  - name: node
    expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
  - name: before
    expression: "has(oldObject.status) ? dyn(oldObject.status) : dyn({})"
  - name: after
    expression: "has(object.status) ? dyn(object.status) : dyn({})"
  validations:
  - expression: variables.node != ''
    reason: Forbidden
    message: an agent's token must name its node; run the agent with its pod's own token
  - expression: has(variables.before.nodeName) && variables.before.nodeName == variables.node
    reason: Forbidden
    messageExpression: "'the agent of node ' + variables.node + ' may report only on requests for that node'"
  - expression: >-
      variables.before.all(field, field == 'agent' || field in variables.after) &&
      variables.after.all(field, field == 'agent' ||
      (field in variables.before && variables.after[field] == variables.before[field]))
    reason: Forbidden
    message: an agent may change only status.agent
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tack-agent
  labels:
    {{- include "tack.labels" "agent" | nindent 4 }}
spec:
  policyName: tack-agent
  validationActions: [Deny]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tack-agent
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "agent" | nindent 4 }}
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  selector:
    matchLabels:
      {{- include "tack.labels" "agent" | nindent 6 }}
  template:
    {{- include "tack.pod" $shared | nindent 4 }}
      {{- if .Values.agent.hostNetwork }}
      hostNetwork: true
      {{- end }}
      containers:
      - {{ include "tack.container" $shared | indent 8 | trim }}
        {{- if $socket }}
        - {{ print "--cri-socket=/run/cri/" (base $socket) | quote }}
        {{- else }}
        - --host-root=/host
        {{- end }}
        - --health-probe-bind-address=:{{ $port }}
        {{- range .Values.agent.args }}
        - {{ quote . }}
        {{- end }}
        ports:
        - {name: health, containerPort: {{ $port }}}
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
        {{- with .Values.agent.env }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
        volumeMounts:
        # The folder, as a runtime that restarts makes a new socket. Without the
        # propagation, the agent would keep finished containers' mounts alive.
        - name: cri
          mountPath: {{ if $socket }}/run/cri{{ else }}/host/run{{ end }}
          readOnly: true
          mountPropagation: HostToContainer
      volumes:
      - name: cri
        hostPath: {path: {{ if $socket }}{{ dir $socket | quote }}{{ else }}/run{{ end }}, type: Directory}
{{- end }}
