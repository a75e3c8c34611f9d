# Validation of RolloutGroup, beyond its markers. tools/crdgen/rules.go explains
# the format.

# The name is also a label's value.
- at: [metadata]
  set: {properties: {name: {type: string, maxLength: 63}}}

- at: [spec.selector]
  rules:
  - rule: size(self.?matchLabels.orValue({})) + size(self.?matchExpressions.orValue([])) > 0
    message: "an empty selector would match every StatefulSet: add a label to matchLabels"

- at: [spec.selector.matchLabels]
  set: {maxProperties: 64}

- at: [spec.selector.matchExpressions]
  set: {maxItems: 64}

- at: [spec.selector.matchLabels.*, spec.selector.matchExpressions.*.values.*]
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at: [spec.selector.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [spec.selector.matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none

- at: [spec.maxUnavailable]
  rules:
  - rule: "type(self) in [int] ? self >= 1 && self <= 2147483647 : $percents[?self].orValue(0) > 0"
    message: must be a number from 1 to 2147483647 without quotes, or a whole percentage from 1% to 100%
