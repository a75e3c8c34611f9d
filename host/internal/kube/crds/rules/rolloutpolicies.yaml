# Validation of RolloutPolicy, beyond its markers. tools/crdgen/rules.go explains
# the format.

# The name is repeated in the status of every covered workload.
- at: [metadata]
  set: {properties: {name: {type: string, maxLength: 63}}}

- at: [spec.namespaceSelector.matchLabels, spec.selector.matchLabels]
  set: {maxProperties: 64}
  rules:
  - rule: self.all(key, key.matches('^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'))
    message: each key must be that of a label, such as team or example.com/tier

- at: [spec.namespaceSelector.matchExpressions, spec.selector.matchExpressions]
  set: {maxItems: 64}

- at: [spec.namespaceSelector.matchExpressions.*.key, spec.selector.matchExpressions.*.key]
  set: {maxLength: 317, pattern: '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'}

- at:
  - spec.namespaceSelector.matchLabels.*
  - spec.namespaceSelector.matchExpressions.*.values.*
  - spec.selector.matchLabels.*
  - spec.selector.matchExpressions.*.values.*
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at: [spec.namespaceSelector.matchExpressions.*.operator, spec.selector.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [spec.namespaceSelector.matchExpressions.*, spec.selector.matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none
