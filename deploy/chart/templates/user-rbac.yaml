apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-view
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
- apiGroups: [apps.tack.dev]
  resources:
  - clonesets
  - clonesets/scale
  - containerrecreaterequests
  - extendeddaemonsetreplicasets
  - extendeddaemonsetreplicasets/scale
  - extendeddaemonsets
  - extendeddaemonsetsettings
  - plugins
  - rolloutgroups
  - rolloutpolicies
  - statefulsets
  - statefulsets/scale
  - uniteddeployments
  - uniteddeployments/scale
  verbs: [get, list, watch]
---
# Not Plugins or RolloutPolicies, which are an administrator's, and no status: the agent acts on it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-edit
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
- apiGroups: [apps.tack.dev]
  resources:
  - clonesets
  - containerrecreaterequests
  - extendeddaemonsetreplicasets
  - extendeddaemonsets
  - extendeddaemonsetsettings
  - rolloutgroups
  - statefulsets
  - uniteddeployments
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [apps.tack.dev]
  resources: [clonesets/scale, extendeddaemonsetreplicasets/scale, statefulsets/scale, uniteddeployments/scale]
  verbs: [update, patch]
