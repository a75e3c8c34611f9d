# Generated from the chart by "make generate". Do not edit.
# Apply the CRDs first, and replace registry.example/tack: see docs/operations.md.
apiVersion: v1
kind: Namespace
metadata:
  name: tack-system
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tack-manager
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: tack
      app.kubernetes.io/component: manager
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tack-manager
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-manager
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-ud
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-asts
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
# Tack's own budgets, under drains: Govern.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, patch, delete]
# It lists a pod as disrupted during an update in place, and removes entries that are out of date.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-clone
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
# Tack's own budgets, under drains: Govern.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, patch, delete]
# It lists a pod as disrupted during an update in place, and removes entries that are out of date.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-rg
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
# Tack's own budgets, under drains: Govern.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, create, patch, delete]
# It lists a pod as disrupted during an update in place, and removes entries that are out of date.
- apiGroups: [policy]
  resources: [poddisruptionbudgets/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-eds
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-ds
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
# A ready pod is evicted if it has a PodDisruptionBudget.
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
# A Plugin's actions and undos.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, delete]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-controller-crr
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
rules:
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
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-view
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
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
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-manager
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-manager}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-ud
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-ud}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-asts
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-asts}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-clone
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-clone}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-rg
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-rg}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-eds
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-eds}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-ds
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-ds}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-controller-crr
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-controller-crr}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: tack-manager
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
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
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: tack-manager}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-manager}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tack-manager
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: manager
spec:
  replicas: 2
  # A manager is ready before it has compiled the plugins. This gives a new one
  # time to, before an old one goes.
  minReadySeconds: 15
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: tack
      app.kubernetes.io/component: manager
  template:
    metadata:
      labels:
        app.kubernetes.io/component: manager
        app.kubernetes.io/name: tack
    spec:
      serviceAccountName: tack-manager
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tack
            app.kubernetes.io/component: manager
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        matchLabelKeys: [pod-template-hash]
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: tack
            app.kubernetes.io/component: manager
      containers:
      - name: manager
        image: "registry.example/tack:v0.1.0"
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: FallbackToLogsOnError
        resources:
          limits:
            memory: 3Gi
          requests:
            cpu: 100m
            memory: 256Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsNonRoot: true
          seccompProfile:
            type: RuntimeDefault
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
        - manager
        - --log-level=info
        - --log-format=text
        - --leader-elect
        - --system-namespace=tack-system
        - --plugin-dir=/plugins
        - --controllers=ud,asts,clone,rg,eds,ds,crr
        ports:
        - {name: metrics, containerPort: 8080}
        - {name: health, containerPort: 8081}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "container-order"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "container-order"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "leader-last"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "leader-last"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "least-busy"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "least-busy"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "maintenance-window"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "maintenance-window"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "metric-gate"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "metric-gate"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "rules"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {builtin: "rules"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "spot-ratio"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "spot-ratio"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "waves"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "waves"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "weighted"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "weighted"}
---
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata:
  name: "zone-by-zone"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: plugin
spec:
  source: {bundled: "zone-by-zone"}
---
# A UnitedDeployment exempts a subset's rollback from RolloutPolicies by an annotation on the subset's workload, which
# the workload's owner must not be able to forge. The value depends on the UID, so none is valid at creation.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-policy-exempt
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apps.tack.dev]
      apiVersions: ["*"]
      resources: [clonesets, statefulsets]
      operations: [UPDATE]
  matchConditions:
  - name: a-new-exemption
    expression: >-
      !(object.metadata.?annotations[?'apps.tack.dev/policy-exempt'].orValue('') in
      ['', oldObject.metadata.?annotations[?'apps.tack.dev/policy-exempt'].orValue('')])
  validations:
  - expression: >-
      authorizer.group('apps.tack.dev').resource('uniteddeployments').subresource('status')
      .namespace(request.namespace).check('patch').allowed()
    reason: Forbidden
    message: only Tack's manager may set the annotation apps.tack.dev/policy-exempt; remove it from the manifest
---
# A rollout request may say who asks, and the rollout's timeline repeats that name. Only a request that
# changes is checked, so a backup can be restored. The manager trusts no name that a workload was created with.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-rollout-request
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [apps.tack.dev]
      apiVersions: ["*"]
      resources: [clonesets, extendeddaemonsets, rolloutgroups, statefulsets, uniteddeployments]
      operations: [UPDATE]
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [daemonsets]
      operations: [UPDATE]
  matchConditions:
  - name: a-new-request
    expression: >-
      object.metadata.?annotations[?'apps.tack.dev/rollout-request'].orValue('') !=
      oldObject.metadata.?annotations[?'apps.tack.dev/rollout-request'].orValue('')
  variables:
  # CEL cannot parse JSON. The manager trusts only a name that this same pattern finds.
  - name: names
    expression: >-
      object.metadata.?annotations[?'apps.tack.dev/rollout-request'].orValue('')
      .findAll(r'"by"\s*:\s*("(?:[^"\\]|\\.)+")')
  - name: own
    expression: >-
      '"' + request.userInfo.username.replace('\\', '\\\\').replace('"', '\\"') + '"'
  validations:
  - expression: variables.names.all(field, field.substring(field.indexOf(':') + 1).trim() == variables.own)
    reason: Forbidden
    messageExpression: >-
      'annotation apps.tack.dev/rollout-request gives the name of another user; set "by" to ' + variables.own +
      ' or leave it out, and keep this annotation out of manifests'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tack-policy-exempt
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
spec:
  policyName: tack-policy-exempt
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tack-rollout-request
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: api
spec:
  policyName: tack-rollout-request
  validationActions: [Deny]
