# Generated from the chart by "make generate". Do not edit.
# The optional agent. Apply tack.yaml first, and replace registry.example/tack.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: tack-agent
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tack-agent
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: tack-agent
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: tack-agent}
subjects:
- {kind: ServiceAccount, namespace: "tack-system", name: tack-agent}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tack-agent
  namespace: "tack-system"
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
spec:
  updateStrategy:
    rollingUpdate: {maxUnavailable: 10%}
  selector:
    matchLabels:
      app.kubernetes.io/name: tack
      app.kubernetes.io/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/component: agent
        app.kubernetes.io/name: tack
    spec:
      serviceAccountName: tack-agent
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
      - operator: Exists
      hostNetwork: true
      containers:
      - name: agent
        image: "registry.example/tack:v0.1.0"
        imagePullPolicy: IfNotPresent
        terminationMessagePolicy: FallbackToLogsOnError
        resources:
          limits:
            memory: 256Mi
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
          runAsUser: 0
          seLinuxOptions:
            type: spc_t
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
        - agent
        - --log-level=info
        - --log-format=text
        - --host-root=/host
        - --health-probe-bind-address=:19782
        ports:
        - {name: health, containerPort: 19782}
        env:
        - name: NODE_NAME
          valueFrom:
            fieldRef: {fieldPath: spec.nodeName}
        volumeMounts:
        # The folder, as a runtime that restarts makes a new socket. Without the
        # propagation, the agent would keep finished containers' mounts alive.
        - name: cri
          mountPath: /host/run
          readOnly: true
          mountPropagation: HostToContainer
      volumes:
      - name: cri
        hostPath: {path: /run, type: Directory}
---
# All agents share an account, so RBAC cannot tell them apart. The API server
# can: a pod's token names its node.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-agent
  labels:
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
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
    expression: request.userInfo.username == 'system:serviceaccount:tack-system:tack-agent'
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
    app.kubernetes.io/name: tack
    app.kubernetes.io/component: agent
spec:
  policyName: tack-agent
  validationActions: [Deny]
