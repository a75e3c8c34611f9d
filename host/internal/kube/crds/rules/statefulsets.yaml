# Validation of StatefulSet, beyond its markers. gen/rules.go explains the
# format. The controller checks what a rule cannot afford to.

# A UnitedDeployment's template has the same type, and neither of these.
- at: [spec]
  set: {required: [selector, template]}

- at: [spec.replicas]
  set: {default: 1}

# Selectors.

- at: [spec.selector, spec.updateStrategy.rollingUpdate.unorderedUpdate.priorityStrategy.weightPriority.*.matchSelector]
  rules:
  - rule: size(self.?matchLabels.orValue({})) + size(self.?matchExpressions.orValue([])) > 0
    message: "an empty selector would match every pod: add a label to matchLabels"

- at: [spec.selector]
  rules:
  - rule: |
      [self.?matchLabels.orValue({})] == [oldSelf.?matchLabels.orValue({})] &&
      [self.?matchExpressions.orValue([])] == [oldSelf.?matchExpressions.orValue([])]
    message: &fixed "this field cannot be changed: restore it, or delete the StatefulSet with --cascade=orphan and create it again"

- at: [spec.selector.matchLabels]
  set: {maxProperties: 64}

- at:
  - spec.selector.matchExpressions
  - spec.updateStrategy.rollingUpdate.unorderedUpdate.priorityStrategy.weightPriority.*.matchSelector.matchExpressions
  set: {maxItems: 64}

- at: [spec.selector.matchExpressions.*.values]
  set: {maxItems: 256}

- at: [spec.selector.matchLabels.*, spec.selector.matchExpressions.*.values.*]
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at: [spec.selector.matchExpressions.*.key]
  set: {maxLength: 317, pattern: '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'}

- at:
  - spec.selector.matchExpressions.*.operator
  - spec.updateStrategy.rollingUpdate.unorderedUpdate.priorityStrategy.weightPriority.*.matchSelector.matchExpressions.*.operator
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at:
  - spec.selector.matchExpressions.*
  - spec.updateStrategy.rollingUpdate.unorderedUpdate.priorityStrategy.weightPriority.*.matchSelector.matchExpressions.*
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none

- at: [spec]
  rules:
  - rule: |
      [self.template.?metadata.?labels.orValue({})].all(labels,
        (!has(self.selector.matchLabels) || self.selector.matchLabels.all(key,
          key in labels && [labels[key]] == [self.selector.matchLabels[key]])) &&
        (!has(self.selector.matchExpressions) || self.selector.matchExpressions.all(e,
          (e.key in labels && (!has(e.values) || size(e.values) == 0 || labels[e.key] in e.values)) ==
          (e.operator in ['In', 'Exists']))))
    fieldPath: .selector
    message: "the selector does not match the pods: put its labels in spec.template.metadata.labels"

# Identity and the template.

- at: [spec]
  rules:
  - rule: "[self.?serviceName.orValue('')] == [oldSelf.?serviceName.orValue('')]"
    fieldPath: .serviceName
    message: *fixed
  - rule: (self.?podManagementPolicy.orValue('') == 'Parallel') == (oldSelf.?podManagementPolicy.orValue('') == 'Parallel')
    fieldPath: .podManagementPolicy
    message: *fixed

- at: [spec.template]
  set: {required: [spec]}

- at: [spec.template.spec]
  rules:
  - rule: self.?restartPolicy.orValue('') in ['', 'Always']
    fieldPath: .restartPolicy
    message: "a StatefulSet's pods always restart: remove this field"
  - rule: "!has(self.activeDeadlineSeconds)"
    fieldPath: .activeDeadlineSeconds
    reason: FieldValueForbidden
    message: "a StatefulSet's pods run until they are deleted: remove this field"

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
  rules:
  - rule: size(self.?weightPriority.orValue([])) == 0 || size(self.?orderPriority.orValue([])) == 0
    message: set only one of weightPriority and orderPriority

# Claims. The new strategy judges an edit, as it is the one that would apply it.

- at: [spec.volumeClaimTemplates.*]
  rules:
  - rule: size(self.?metadata.?name.orValue('')) > 0
    message: "a claim template needs metadata.name, which is also the name of its volume"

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
