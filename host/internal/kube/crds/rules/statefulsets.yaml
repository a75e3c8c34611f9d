# Validation of StatefulSet, beyond its markers. tools/crdgen/rules.go explains the
# format. The controller checks what a rule cannot afford to.

- at: [.]
  include: podset.yaml

# Identity.

- at: [spec]
  rules:
  - rule: "[self.?serviceName.orValue('')] == [oldSelf.?serviceName.orValue('')]"
    fieldPath: .serviceName
    message: &fixed "this field cannot be changed: restore it, or delete the StatefulSet with --cascade=orphan and create it again"
  - rule: (self.?podManagementPolicy.orValue('') == 'Parallel') == (oldSelf.?podManagementPolicy.orValue('') == 'Parallel')
    fieldPath: .podManagementPolicy
    message: *fixed

# A pattern applies only to strings, and a minimum only to numbers.
- at: [spec.reserveOrdinals.*]
  set: {minimum: 0, maximum: 2147483647, pattern: '^ *[0-9]{1,9} *(- *[0-9]{1,9} *)?$'}

# Updates.

- at: [spec.updateStrategy]
  rules:
  - rule: |
      self.?type.orValue('') != 'OnDelete' || !has(self.rollingUpdate) || !(
        has(self.rollingUpdate.partition) || has(self.rollingUpdate.maxUnavailable) ||
        has(self.rollingUpdate.podUpdatePolicy) || has(self.rollingUpdate.paused) ||
        has(self.rollingUpdate.unorderedUpdate) || has(self.rollingUpdate.inPlaceUpdateStrategy))
    fieldPath: .rollingUpdate
    reason: FieldValueForbidden
    message: "OnDelete makes no rolling update: keep only minReadySeconds here, or set type to RollingUpdate"

- at: [spec.updateStrategy.rollingUpdate.maxUnavailable, spec.scaleStrategy.maxUnavailable]
  rules:
  - rule: "type(self) in [int] ? self >= 1 && self <= 2147483647 : $percents[?self].orValue(0) > 0"
    message: must be a number from 1 to 2147483647 without quotes, or a whole percentage from 1% to 100%

- at: [spec]
  rules:
  - rule: $parallel || self.?updateStrategy.?rollingUpdate.?maxUnavailable.orValue(1) in [1]
    fieldPath: .updateStrategy.rollingUpdate.maxUnavailable
    message: "OrderedReady updates one pod at a time: remove this field, or use podManagementPolicy Parallel"
  - rule: $parallel || !self.?updateStrategy.?rollingUpdate.?unorderedUpdate.hasValue()
    fieldPath: .updateStrategy.rollingUpdate.unorderedUpdate
    message: "this needs podManagementPolicy Parallel. A plugin can set the order under either policy"
  define:
    $parallel: self.?podManagementPolicy.orValue('') == 'Parallel'

- at: [spec.updateStrategy.rollingUpdate.unorderedUpdate.priorityStrategy]
  include: priorities.yaml

# Claims. The new strategy judges an edit, as it is the one that would apply it.

- at: [spec]
  rules:
  - rule: |
      self.?volumeClaimUpdateStrategy.?type.orValue('') != 'OnPodRollingUpdate' ||
      [has(self.volumeClaimTemplates) ? self.volumeClaimTemplates.map(c, $claim) : []] ==
      [has(oldSelf.volumeClaimTemplates) ? oldSelf.volumeClaimTemplates.map(c, $claim) : []]
    fieldPath: .volumeClaimTemplates
    message: "OnPodRollingUpdate can only expand claims: restore their names, classes and access modes, or use OnDelete"
  define:
    $claim: "[dyn(c.?metadata.?name), dyn(c.?spec.?accessModes), dyn(c.?spec.?storageClassName)]"
