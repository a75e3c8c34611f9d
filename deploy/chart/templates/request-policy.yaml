# A rollout request may say who asks, and the rollout's timeline repeats that name. Only a request that
# changes is checked, so a backup can be restored. The manager trusts no name that a workload was created with.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-rollout-request
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    {{- with .Values.namespaces }}
    namespaceSelector:
      matchExpressions:
      - {key: kubernetes.io/metadata.name, operator: In, values: {{ toJson . }}}
    {{- end }}
    resourceRules:
    - apiGroups: [apps.tack.dev]
      apiVersions: ["*"]
      resources: [clonesets, extendeddaemonsets, rolloutgroups, statefulsets, uniteddeployments]
      operations: [UPDATE]
    {{- if has "ds" .Values.controllers }}
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [daemonsets]
      operations: [UPDATE]
    {{- end }}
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
  name: tack-rollout-request
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
spec:
  policyName: tack-rollout-request
  validationActions: [Deny]
