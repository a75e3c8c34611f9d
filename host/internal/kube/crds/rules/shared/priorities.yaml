# Validation of a priorityStrategy.

- at: [weightPriority.*.matchSelector]
  include: selector.yaml

- at: [.]
  rules:
  - rule: size(self.?weightPriority.orValue([])) == 0 || size(self.?orderPriority.orValue([])) == 0
    message: set only one of weightPriority and orderPriority
