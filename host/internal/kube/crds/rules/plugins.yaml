# Validation of Plugin, beyond its markers. gen/rules.go explains the format.

- at: [spec]
  rules:
  - rule: has(self.sha256) || !(has(self.source.configMaps) || has(self.source.oci))
    fieldPath: .sha256
    reason: FieldValueRequired
    message: "a module from ConfigMaps or a registry needs its digest: set it to what sha256sum prints for the .wasm file"

- at: [spec.sha256]
  rules:
  - rule: self.matches('^[0-9a-f]{64}$')
    message: must be 64 lower-case hexadecimal digits, as sha256sum prints them

- at: [spec.source]
  rules:
  - rule: "[has(self.oci), has(self.configMaps), has(self.bundled)].exists_one(set, set)"
    message: set exactly one of oci, configMaps and bundled

- at: [spec.source.oci.reference]
  rules:
  - rule: |
      self.matches(r'^(localhost|[-A-Za-z0-9]+([.][-A-Za-z0-9]+)+|([-.A-Za-z0-9]+|\[[0-9A-Fa-f:]+\]):[0-9]+)/[-._/a-z0-9]+(:[-.\w]+|(:[-.\w]+)?@sha256:[0-9a-f]{64})$')
    message: must name a registry, a repository and a tag or digest, with no scheme, such as registry.example/zones:v1

- at: [spec.source.oci.pullSecret]
  rules:
  - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
    message: must be the name of a Secret in the manager's system namespace, without the namespace

- at: [spec.signals.*.name]
  rules:
  - rule: self.matches('^[A-Za-z][-._A-Za-z0-9]*$')
    message: must start with a letter, and have only letters, digits, hyphens, dots and underscores

- at: [spec.source.configMaps.*]
  rules:
  - rule: self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')
    message: must be the name of a ConfigMap in the manager's system namespace, without the namespace

- at: [spec.source.bundled]
  rules:
  - rule: self.matches('^[A-Za-z0-9][-._A-Za-z0-9]*$') && !self.endsWith('.wasm')
    message: must be the name of a file in the manager's --plugin-dir, without a directory and without .wasm

- at: [spec.limits.timeout]
  set: {maxLength: 32}
  rules:
  - rule: |
      self.matches('^([0-9]{1,6}([.][0-9]{1,9})?(us|ms|s|m))+$') &&
      duration(self) >= duration('1ms') && duration(self) <= duration('30s')
    message: must be a duration from 1ms to 30s, such as 500ms

- at: [spec.limits.memory]
  rules:
  # The pattern comes first because rules run even if the schema's own pattern
  # fails, and a long exponent would keep the API server busy.
  - rule: |
      type(self) == int ? self >= 1048576 && self <= 1073741824 :
        self.matches('^[0-9.]+([KMG]i|[kMG]|e[0-9])?$') && isQuantity(self) &&
        !quantity(self).isLessThan(quantity('1Mi')) && !quantity(self).isGreaterThan(quantity('1Gi'))
    message: must be a quantity from 1Mi to 1Gi, such as 256Mi
