# Validation of ExtendedDaemonSet, beyond its markers. gen/rules.go explains the
# format. The defaults that the rules assume are the controller's.

# Selectors.

- at: [spec.selector.matchLabels, spec.strategy.canary.nodeSelector.matchLabels]
  set: {maxProperties: 64}

- at: [spec.selector.matchExpressions, spec.strategy.canary.nodeSelector.matchExpressions]
  set: {maxItems: 64}

- at:
  - spec.selector.matchLabels.*
  - spec.selector.matchExpressions.*.values.*
  - spec.strategy.canary.nodeSelector.matchLabels.*
  - spec.strategy.canary.nodeSelector.matchExpressions.*.values.*
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at:
  - spec.selector.matchExpressions.*.key
  - spec.strategy.canary.nodeSelector.matchExpressions.*.key
  - spec.strategy.canary.nodeAntiAffinityKeys.*
  set: {maxLength: 317, pattern: '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'}

- at: [spec.selector.matchExpressions.*.operator, spec.strategy.canary.nodeSelector.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [spec.selector.matchExpressions.*, spec.strategy.canary.nodeSelector.matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none

# Counts.

- at: [spec.strategy.rollingUpdate.maxUnavailable, spec.strategy.rollingUpdate.slowStartAdditiveIncrease]
  rules:
  - rule: "type(self) == int ? self > 0 && self <= 2147483647 : $percents[?self].orValue(0) > 0"
    message: use a number from 1 to 2147483647, or a percentage from 1% to 100%

- at: [spec.strategy.rollingUpdate.maxPodSchedulerFailure, spec.strategy.canary.replicas]
  rules:
  - rule: "type(self) == int ? self >= 0 && self <= 2147483647 : self in $percents"
    message: use a number from 0 to 2147483647, or a percentage from 0% to 100%

# Durations.

- at:
  - spec.strategy.canary.duration
  - spec.strategy.canary.noRestartsDuration
  - spec.strategy.canary.autoPause.maxSlowStartDuration
  - spec.strategy.canary.autoFail.maxRestartsDuration
  - spec.strategy.canary.autoFail.canaryTimeout
  set: {maxLength: 32}
  rules:
  - rule: self.matches('^(0|([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+)$') && duration(self) >= duration('0s')
    message: use a duration such as 0s, 90s or 1h30m

- at: [spec.strategy.reconcileFrequency, spec.strategy.rollingUpdate.slowStartIntervalDuration]
  set: {maxLength: 32}
  rules:
  - rule: self.matches('^([0-9]+([.][0-9]+)?(ns|us|ms|s|m|h))+$') && duration(self) > duration('0s')
    message: use a duration above zero, such as 10s or 1m30s

# The canary.

- at: [spec.strategy.canary]
  rules:
  - rule: "!$manual || !(has(self.duration) || has(self.noRestartsDuration))"
    fieldPath: .validationMode
    message: "a manual canary waits until you promote it: remove duration and noRestartsDuration, or use auto"
  - rule: |
      !$fails || !self.?autoPause.?enabled.orValue(true) ||
      self.?autoFail.?maxRestarts.orValue(5) >= self.?autoPause.?maxRestarts.orValue(2)
    fieldPath: .autoFail.maxRestarts
    message: "the canary would fail before it could pause: make this (5 if unset) at least autoPause.maxRestarts (2 if unset)"
  - rule: |
      !$fails || $manual || !self.?autoFail.?canaryTimeout.hasValue() ||
      duration(self.autoFail.canaryTimeout) > (has(self.duration) ? duration(self.duration) : duration('10m'))
    fieldPath: .autoFail.canaryTimeout
    message: "the canary would time out before it could pass: make this longer than duration (10m if unset)"
  define:
    $manual: self.?validationMode.orValue('') == 'manual'
    $fails: self.?autoFail.?enabled.orValue(true)
