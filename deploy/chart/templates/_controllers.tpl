{{/*
What each controller may do in the namespaces that it manages. The end-to-end
tests run each one with these rights and no more.

Where OwnerReferencesPermissionEnforcement is on, changing an object's owners
takes "delete" on it, and blocking an owner's deletion takes "update" on the
owner's finalizers.
*/}}

{{- define "tack.rules.honor" -}}
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
{{- end }}

{{- define "tack.rules.govern" -}}
# Tack's own budgets, under drains: Govern.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, patch, delete]
# It lists a pod as disrupted during an update in place, and removes entries that are out of date.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
{{- end }}

{{- define "tack.rules.actions" -}}
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
{{- end }}

{{- define "tack.rules.ud" -}}
# It patches only a finalizer.
- apiGroups: [apps.tack.dev]
  resources: [uniteddeployments]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.tack.dev]
  resources: [uniteddeployments/status]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [uniteddeployments/finalizers]
  verbs: [update]
- apiGroups: [apps.tack.dev]
  resources: [clonesets, statefulsets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [controllerrevisions, deployments, statefulsets]
  verbs: [get, list, watch, create, patch, delete]
# It labels reserved pods, and deletes those that block a native StatefulSet. It creates
# pods and claims only as a dry run, to learn whether a subset's workload could.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
# It deletes claims under whenDeleted: Delete, and takes them from a set that it adopts.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, list, create, patch, delete]
# A subset gets no template whose pods a quota has no room for.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
# Only as a dry run, which shows a template's defaults.
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [create]
{{- end }}

{{- define "tack.rules.podset" -}}
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch, create, patch, delete]
# A StatefulSet deletes no claim itself, but its retention policy changes their owners.
- apiGroups: [""]
  resources: [persistentvolumeclaims, pods]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods/resize, pods/status]
  verbs: [patch]
# Only as a dry run, which shows a template's defaults.
- apiGroups: [""]
  resources: [podtemplates]
  verbs: [create]
# A pod is not taken if a quota has no room for its successor.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
{{ include "tack.rules.honor" . }}
{{ include "tack.rules.actions" . }}
{{ include "tack.rules.govern" . }}
{{- end }}

{{- define "tack.rules.asts" -}}
# It patches only a finalizer.
- apiGroups: [apps.tack.dev]
  resources: [statefulsets]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.tack.dev]
  resources: [statefulsets/status]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [statefulsets/finalizers]
  verbs: [update]
{{ include "tack.rules.podset" . }}
{{- end }}

{{- define "tack.rules.clone" -}}
# It patches only a finalizer.
- apiGroups: [apps.tack.dev]
  resources: [clonesets]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.tack.dev]
  resources: [clonesets/status]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [clonesets/finalizers]
  verbs: [update]
{{ include "tack.rules.podset" . }}
{{- end }}

{{- define "tack.rules.rg" -}}
# It patches only a finalizer.
- apiGroups: [apps.tack.dev]
  resources: [rolloutgroups]
  verbs: [get, list, watch, patch]
- apiGroups: [apps.tack.dev]
  resources: [rolloutgroups/status]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [rolloutgroups/finalizers]
  verbs: [update]
- apiGroups: [apps]
  resources: [statefulsets]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [get, list, watch, create, patch, delete]
# It creates pods only as a dry run, and patches only the label for drains.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, patch, delete]
# A pod is not taken if a quota has no room for its successor.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
{{ include "tack.rules.honor" . }}
{{ include "tack.rules.actions" . }}
{{ include "tack.rules.govern" . }}
{{- end }}

{{- define "tack.rules.eds" -}}
- apiGroups: [apps.tack.dev]
  resources: [extendeddaemonsets, extendeddaemonsetsettings]
  verbs: [get, list, watch]
# It patches only a finalizer.
- apiGroups: [apps.tack.dev]
  resources: [extendeddaemonsets]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [extendeddaemonsetreplicasets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps.tack.dev]
  resources: [extendeddaemonsets/status, extendeddaemonsetreplicasets/status, extendeddaemonsetsettings/status]
  verbs: [patch]
- apiGroups: [apps.tack.dev]
  resources: [extendeddaemonsets/finalizers, extendeddaemonsetreplicasets/finalizers]
  verbs: [update]
- apiGroups: [""]
  resources: [pods, podtemplates]
  verbs: [get, list, watch, create, patch, delete]
# The one that is being taken over.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [get]
# A pod is not taken if a quota has no room for its successor.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
{{ include "tack.rules.honor" . }}
{{ include "tack.rules.actions" . }}
{{- end }}

{{- define "tack.rules.ds" -}}
# Tack's status is an annotation.
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [get, list, watch, patch]
# So is the copy of the rollout that outlasts it.
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [list, patch]
# It creates pods only as a dry run, before it deletes one.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, create, delete]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
# These pull images ahead of an upgrade.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, create, delete]
# A pod is not taken if a quota has no room for its successor.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
{{ include "tack.rules.honor" . }}
{{ include "tack.rules.actions" . }}
{{- end }}

{{- define "tack.rules.crr" -}}
# It patches finalizers, and deletes a request whose time to live is over.
- apiGroups: [apps.tack.dev]
  resources: [containerrecreaterequests]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [apps.tack.dev]
  resources: [containerrecreaterequests/status]
  verbs: [patch]
# An annotation tells the restarts that were asked for from crashes.
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
{{- end }}
