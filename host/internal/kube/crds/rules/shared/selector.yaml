# Validation of a label selector.

- at: [.]
  rules:
  - rule: size(self.?matchLabels.orValue({})) + size(self.?matchExpressions.orValue([])) > 0
    message: "an empty selector would match every pod: add a label to matchLabels"

- at: [matchExpressions]
  set: {maxItems: 64}

- at: [matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none
