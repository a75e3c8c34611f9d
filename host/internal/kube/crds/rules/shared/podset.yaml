# Validation of what StatefulSets and CloneSets have in common.

# A UnitedDeployment's template has the same type, and neither of these.
- at: [spec]
  set: {required: [selector, template]}

- at: [spec.replicas]
  set: {default: 1}

- at: [spec.selector]
  include: selector.yaml

- at: [spec.selector]
  rules:
  - rule: |
      [self.?matchLabels.orValue({})] == [oldSelf.?matchLabels.orValue({})] &&
      [self.?matchExpressions.orValue([])] == [oldSelf.?matchExpressions.orValue([])]
    message: "this field cannot be changed: restore it, or delete the set with --cascade=orphan and create it again"

- at: [spec.selector.matchLabels]
  set: {maxProperties: 64}

- at: [spec.selector.matchExpressions.*.values]
  set: {maxItems: 256}

- at: [spec.selector.matchLabels.*, spec.selector.matchExpressions.*.values.*]
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at: [spec.selector.matchExpressions.*.key]
  set: {maxLength: 317, pattern: '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'}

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

- at: [spec.template]
  set: {required: [spec]}

- at: [spec.template.spec]
  rules:
  - rule: self.?restartPolicy.orValue('') in ['', 'Always']
    fieldPath: .restartPolicy
    message: "a set's pods always restart: remove this field"
  - rule: "!has(self.activeDeadlineSeconds)"
    fieldPath: .activeDeadlineSeconds
    reason: FieldValueForbidden
    message: "a set's pods run until they are deleted: remove this field"

- at: [spec.volumeClaimTemplates.*]
  rules:
  - rule: size(self.?metadata.?name.orValue('')) > 0
    message: "a claim template needs metadata.name, which is also the name of its volume"
