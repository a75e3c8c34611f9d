# Validation of ContainerRecreateRequest, beyond its markers. gen/rules.go
# explains the format.

- at: [spec]
  rules:
  # Lists with keys are equal in any order, and here the order has a meaning.
  - rule: |
      self == oldSelf &&
      self.containers.map(c, c.name) == oldSelf.containers.map(c, c.name) &&
      (!has(self.plugins) || self.plugins.map(p, p.name) == oldSelf.plugins.map(p, p.name))
    message: a request cannot be changed; delete it and create another

- at: [spec.podName]
  rules:
  - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
    message: must be the name of a pod in the request's namespace, without a kind or namespace

- at: [spec.containers.*]
  rules:
  - rule: "!has(self.preStop)"
    fieldPath: .preStop
    reason: FieldValueForbidden
    message: the pod's own hook runs; remove this field
  - rule: "!has(self.ports)"
    fieldPath: .ports
    reason: FieldValueForbidden
    message: the pod's own ports are used; remove this field
  - rule: "!has(self.statusContext)"
    fieldPath: .statusContext
    reason: FieldValueForbidden
    message: Tack records it in status; remove this field
