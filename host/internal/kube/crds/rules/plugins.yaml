# Validation of Plugin, beyond its markers. gen/rules.go explains the format.

- at: [spec]
  rules:
  - rule: has(self.sha256) || !(has(self.source.configMaps) || has(self.source.oci))
    fieldPath: .sha256
    reason: FieldValueRequired
    message: "a module from ConfigMaps or a registry needs its digest: set it to what sha256sum prints for the .wasm file"
  - rule: "!has(self.source.builtin) || !has(self.sha256)"
    fieldPath: .sha256
    message: a builtin plugin has no module, so remove its digest
  - rule: "!has(self.signature) || has(self.source.configMaps) || has(self.source.oci)"
    fieldPath: .signature
    message: only a module from ConfigMaps or a registry is verified, so remove the signature

- at: [spec.sha256]
  rules:
  - rule: self.matches('^[0-9a-f]{64}$')
    message: must be 64 lower-case hexadecimal digits, as sha256sum prints them

- at: [spec.signature]
  rules:
  - rule: self.matches(r'^[A-Za-z0-9+/=\r\n]+$')
    message: must be base64; from a cosign bundle, take messageSignature.signature

- at: [spec.source]
  rules:
  - rule: "[has(self.oci), has(self.configMaps), has(self.bundled), has(self.builtin)].exists_one(set, set)"
    message: set exactly one of oci, configMaps, bundled and builtin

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

# Package catalog checks what CEL cannot: variables, JSON, JSONPath and a job's template.
- at: [spec.signals.*]
  rules:
  - rule: has(self.query) != has(self.http)
    message: set exactly one of query and http
  - rule: "!has(self.by) || has(self.query)"
    fieldPath: .by
    message: by goes with query; remove it, as an http signal is always for each pod

- at: [spec.signals.*.http.jsonPath]
  rules:
  - rule: self == '' || (self.startsWith('{') && self.endsWith('}'))
    message: must be one expression in braces, such as {.timeline}

- at: [spec.signals.*.http.port, spec.actions.*.http.port, spec.actions.*.undo.http.port]
  rules:
  - rule: "type(self) == int ? self >= 1 && self <= 65535 : self != ''"
    message: must be a number from 1 to 65535, or the name of a container's port

- at: [spec.signals.*.http.path, spec.actions.*.http.path, spec.actions.*.undo.http.path]
  rules:
  - rule: self == '' || self.startsWith('/')
    message: must start with /, as the request always goes to the pod's own address

- at: [spec.actions.*, spec.actions.*.undo]
  rules:
  - rule: has(self.http) != has(self.job)
    message: set exactly one of http and job

# The name becomes the value of a label.
- at: [spec.actions.*.name]
  rules:
  - rule: self.matches('^[A-Za-z]([-._A-Za-z0-9]*[A-Za-z0-9])?$')
    message: must start with a letter, end with a letter or digit, and have only those, hyphens, dots and underscores

- at: [spec.actions.*.timeout]
  set: {maxLength: 32}
  rules:
  - rule: |
      self.matches('^([0-9]{1,5}([.][0-9]{1,9})?(ms|s|m|h))+$') &&
      duration(self) >= duration('1s') && duration(self) <= duration('1h')
    message: must be a duration from 1s to 1h, such as 90s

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
