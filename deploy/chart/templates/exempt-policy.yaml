# A UnitedDeployment exempts a subset's rollback from RolloutPolicies by an annotation on the subset's workload, which
# the workload's owner must not be able to forge. The value depends on the UID, so none is valid at creation.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: tack-policy-exempt
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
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
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: tack-policy-exempt
  labels:
    {{- include "tack.labels" "api" | nindent 4 }}
spec:
  policyName: tack-policy-exempt
  validationActions: [Deny]
