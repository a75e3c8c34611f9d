# Validation of CloneSet, beyond its markers. tools/crdgen/rules.go explains the
# format. The controller checks what a rule cannot afford to.

- at: [.]
  include: podset.yaml

- at: [spec.updateStrategy.priorityStrategy, spec.updateStrategy.rollingUpdate.priorityStrategy]
  include: priorities.yaml

- at:
  - spec.updateStrategy.partition
  - spec.updateStrategy.maxUnavailable
  - spec.updateStrategy.maxSurge
  - spec.updateStrategy.rollingUpdate.partition
  - spec.updateStrategy.rollingUpdate.maxUnavailable
  - spec.updateStrategy.rollingUpdate.maxSurge
  set: {minimum: 0, maximum: 2147483647, pattern: '^(100|[1-9]?[0-9])%$'}

- at: [spec.scaleStrategy.maxUnavailable]
  set: {minimum: 1, maximum: 2147483647, pattern: '^(100|[1-9][0-9]?)%$'}

# Each setting has two spellings, which must agree.

- at: [spec.updateStrategy]
  rules:
  - rule: "!has(self.partition) || !self.?rollingUpdate.?partition.hasValue() || [self.partition] == [self.rollingUpdate.partition]"
    fieldPath: .partition
    message: &twice "this contradicts the field under rollingUpdate: remove one of them"
  - rule: "!has(self.maxUnavailable) || !self.?rollingUpdate.?maxUnavailable.hasValue() || [self.maxUnavailable] == [self.rollingUpdate.maxUnavailable]"
    fieldPath: .maxUnavailable
    message: *twice
  - rule: "!has(self.maxSurge) || !self.?rollingUpdate.?maxSurge.hasValue() || [self.maxSurge] == [self.rollingUpdate.maxSurge]"
    fieldPath: .maxSurge
    message: *twice
  - rule: "!has(self.paused) || !self.?rollingUpdate.?paused.hasValue() || [self.paused] == [self.rollingUpdate.paused]"
    fieldPath: .paused
    message: *twice
  - rule: "!has(self.priorityStrategy) || !self.?rollingUpdate.?priorityStrategy.hasValue()"
    fieldPath: .priorityStrategy
    message: &both "this is also set under rollingUpdate: remove one of them"
  - rule: "!has(self.scatterStrategy) || !self.?rollingUpdate.?scatterStrategy.hasValue()"
    fieldPath: .scatterStrategy
    message: *both
  - rule: "!has(self.inPlaceUpdateStrategy) || !self.?rollingUpdate.?inPlaceUpdateStrategy.hasValue()"
    fieldPath: .inPlaceUpdateStrategy
    message: *both
  - rule: self.?type.orValue('') in ['', 'RollingUpdate', 'OnDelete'] || $policy in ['', self.type]
    fieldPath: .type
    message: "this contradicts rollingUpdate.podUpdatePolicy: remove one of them"
  - rule: self.?type.orValue('') == 'OnDelete' || $surges || !($unavailable in $zero)
    fieldPath: .maxUnavailable
    message: "with no maxUnavailable and no maxSurge, no pod could be updated: raise one of them"
  - rule: "!$surges || !('InPlaceOnly' in [self.?type.orValue(''), $policy])"
    fieldPath: .maxSurge
    message: "InPlaceOnly creates no pod for an update: remove maxSurge, or use InPlaceIfPossible"
  define:
    $policy: self.?rollingUpdate.?podUpdatePolicy.orValue('')
    $zero: "[dyn(0), dyn('0%')]"
    $surges: "!(self.?rollingUpdate.?maxSurge.orValue(self.?maxSurge.orValue(0)) in $zero)"
    $unavailable: self.?rollingUpdate.?maxUnavailable.orValue(self.?maxUnavailable.orValue(1))

- at: [spec.scaleStrategy]
  rules:
  - rule: "!has(self.disablePVCReuse) || !has(self.enablePVCReuse) || self.disablePVCReuse != self.enablePVCReuse"
    fieldPath: .enablePVCReuse
    message: "this contradicts disablePVCReuse: remove one of them"

- at: [spec]
  rules:
  - rule: "!has(self.progressDeadlineSeconds) || self.progressDeadlineSeconds > self.?minReadySeconds.orValue(0)"
    fieldPath: .progressDeadlineSeconds
    message: "no pod could become available in time: make it larger than minReadySeconds"
