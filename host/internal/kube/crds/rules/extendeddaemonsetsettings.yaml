# Validation of ExtendedDaemonsetSetting, beyond its markers. gen/rules.go explains
# the format.

- at: [spec.nodeSelector.matchLabels]
  set: {maxProperties: 64}

- at: [spec.nodeSelector.matchExpressions]
  set: {maxItems: 64}

- at: [spec.nodeSelector.matchLabels.*, spec.nodeSelector.matchExpressions.*.values.*]
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at: [spec.nodeSelector.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [spec.nodeSelector.matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none
