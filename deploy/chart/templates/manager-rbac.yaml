apiVersion: v1
kind: ServiceAccount
metadata:
  name: tack-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tack-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
rules:
# Plugins' modules, copies of those from registries, and credentials to pull them.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, update, delete]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
# The election.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [tack-manager]
  verbs: [get, update]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: tack-manager
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tack-manager}
subjects:
- {kind: ServiceAccount, namespace: {{ quote .Release.Namespace }}, name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-manager
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
rules:
- apiGroups: [apps.tack.dev]
  resources: [plugins, rolloutpolicies]
  verbs: [get, list, watch]
- apiGroups: [apps.tack.dev]
  resources: [plugins/status, rolloutpolicies/status]
  verbs: [patch]
# Policies select namespaces by their labels.
- apiGroups: [""]
  resources: [namespaces, nodes]
  verbs: [get, list, watch]
{{- include "tack.bind" (dict "root" . "component" "manager" "role" "tack-manager") }}
{{- range .Values.controllers }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-{{ . }}
  labels:
    {{- include "tack.labels" "manager" | nindent 4 }}
rules:
{{ include (print "tack.rules." .) $ }}
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- include "tack.bind" (dict "root" $ "component" "manager" "role" (print "tack-controller-" .) "namespaces" $.Values.namespaces) }}
{{- end }}
