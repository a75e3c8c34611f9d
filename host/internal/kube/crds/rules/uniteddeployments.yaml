# Validation of UnitedDeployment, beyond its markers. tools/crdgen/rules.go
# explains the format.
#
# Rules about change compare by meaning, so that a client which spells out an
# empty field or a default is not refused. They compare lists of values, as in
# [a] == [b], because the API server can price that whatever a and b are.

# The Go API keeps cloneSetTemplate as raw JSON, so its schema is added here.

- at: [spec.template.cloneSetTemplate]
  fields:
    metadata: CloneSet.spec.template.metadata
    spec: CloneSet.spec

# kubectl apply has no room for a fourth whole pod. The controller decodes these
# parts strictly instead.
- at:
  - spec.template.cloneSetTemplate.spec.template.spec.affinity
  - spec.template.cloneSetTemplate.spec.template.spec.initContainers.*
  - spec.template.cloneSetTemplate.spec.template.spec.volumes.*
  open: true

# The selector.

- at: [spec.selector]
  rules:
  - rule: size(self.?matchLabels.orValue({})) + size(self.?matchExpressions.orValue([])) > 0
    message: "an empty selector would match every pod: add a label to matchLabels"
  - rule: |
      [self.?matchLabels.orValue({})] == [oldSelf.?matchLabels.orValue({})] &&
      [self.?matchExpressions.orValue([])] == [oldSelf.?matchExpressions.orValue([])]
    message: "the selector cannot be changed: create a new UnitedDeployment instead"

- at: [spec.selector.matchLabels]
  set: {maxProperties: 64}

- at:
  - spec.selector.matchExpressions
  - spec.topology.subsets.*.nodeSelectorTerm.matchExpressions
  - spec.topology.subsets.*.nodeSelectorTerm.matchFields
  set: {maxItems: 64}

- at: [spec.selector.matchExpressions.*.values]
  set: {maxItems: 256}

- at:
  - spec.selector.matchLabels.*
  - spec.selector.matchExpressions.*.values.*
  - spec.topology.subsets.*.tolerations.*.value
  set: {maxLength: 63, pattern: '^([A-Za-z0-9]([-._A-Za-z0-9]*[A-Za-z0-9])?)?$'}

- at:
  - spec.selector.matchExpressions.*.key
  - spec.topology.subsets.*.nodeSelectorTerm.matchExpressions.*.key
  set: {maxLength: 317, pattern: '^([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?$'}

- at: [spec.selector.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist]}

- at: [spec.selector.matchExpressions.*]
  rules:
  - rule: (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, and Exists and DoesNotExist take none

# Tack adds matchLabels to each workload, so its template need not repeat them.
- at: [spec]
  rules:
  - rule: |
      $templates.all(t, [t.spec.template.?metadata.?labels.orValue({})].all(labels,
        (!has(self.selector.matchLabels) || self.selector.matchLabels.all(key, key in labels && $equal)) &&
        (!has(self.selector.matchExpressions) || self.selector.matchExpressions.all(e, $holds))))
    fieldPath: .selector
    message: "the selector does not match the pods: put its labels in the workload template's spec.template.metadata.labels"
  - rule: |
      $templates.all(t, [t.?metadata.?labels.orValue({})].all(labels,
        (!has(self.selector.matchLabels) || self.selector.matchLabels.all(key, !(key in labels) || $equal)) &&
        (!has(self.selector.matchExpressions) || self.selector.matchExpressions.all(e,
          e.key in self.selector.?matchLabels.orValue({}) || $holds))))
    fieldPath: .selector
    message: "the selector does not match the workloads: put its labels in the workload template's metadata.labels"
  define:
    $templates: |
      has(self.template.deploymentTemplate) ? [dyn(self.template.deploymentTemplate)] :
      has(self.template.statefulSetTemplate) ? [dyn(self.template.statefulSetTemplate)] :
      has(self.template.advancedStatefulSetTemplate) ? [dyn(self.template.advancedStatefulSetTemplate)] :
      self.template.?cloneSetTemplate.?spec.hasValue() ? [dyn(self.template.cloneSetTemplate)] : []
    $equal: "[labels[key]] == [self.selector.matchLabels[key]]"
    $holds: |
      (e.key in labels && (!has(e.values) || size(e.values) == 0 || labels[e.key] in e.values)) ==
      (e.operator in ['In', 'Exists'])

# The template.

- at: [spec.template]
  rules:
  - rule: |
      [has(self.deploymentTemplate), has(self.cloneSetTemplate), has(self.statefulSetTemplate),
        has(self.advancedStatefulSetTemplate)].exists_one(set, set)
    message: set exactly one of deploymentTemplate, cloneSetTemplate, statefulSetTemplate and advancedStatefulSetTemplate

- at: [spec.template.cloneSetTemplate]
  rules:
  - rule: has(self.spec)
    fieldPath: .spec
    reason: FieldValueRequired
    message: give the spec of each subset's CloneSet

- at:
  - spec.template.deploymentTemplate.spec
  - spec.template.cloneSetTemplate.spec
  - spec.template.statefulSetTemplate.spec
  - spec.template.advancedStatefulSetTemplate.spec
  rules:
  - rule: "!has(self.replicas)"
    fieldPath: .replicas
    reason: FieldValueForbidden
    message: "Tack sizes each subset: remove this field, and use spec.replicas and spec.topology.subsets"

- at: [spec.template.statefulSetTemplate.spec.volumeClaimTemplates]
  set: {maxItems: 64}

# The controller's dry run applies the rest of the rules of Tack's own kinds.
- at:
  - spec.template.cloneSetTemplate.spec.updateStrategy
  - spec.template.cloneSetTemplate.spec.updateStrategy.rollingUpdate
  rules:
  - rule: "!has(self.partition)"
    fieldPath: .partition
    reason: FieldValueForbidden
    message: &partitioned "Tack sets each subset's partition: remove this field, and use spec.updateStrategy.manualUpdate.partitions"

- at: [spec.template.statefulSetTemplate.spec, spec.template.advancedStatefulSetTemplate.spec]
  rules:
  - rule: "!self.?updateStrategy.?rollingUpdate.?partition.hasValue()"
    fieldPath: .updateStrategy.rollingUpdate.partition
    reason: FieldValueForbidden
    message: *partitioned
  - rule: "[self.?serviceName.orValue('')] == [oldSelf.?serviceName.orValue('')]"
    fieldPath: .serviceName
    message: &fixed "a StatefulSet cannot change this field: restore it, or create a new UnitedDeployment"
  - rule: (self.?podManagementPolicy.orValue('') == 'Parallel') == (oldSelf.?podManagementPolicy.orValue('') == 'Parallel')
    fieldPath: .podManagementPolicy
    message: *fixed

- at: [spec.template.statefulSetTemplate.spec]
  rules:
  - rule: self.?revisionHistoryLimit.orValue(10) == oldSelf.?revisionHistoryLimit.orValue(10)
    fieldPath: .revisionHistoryLimit
    message: *fixed
  - rule: "[self.?selector] == [oldSelf.?selector]"
    fieldPath: .selector
    message: *fixed
  - rule: |
      [has(self.volumeClaimTemplates) ? self.volumeClaimTemplates.map(c, $claim) : []] ==
      [has(oldSelf.volumeClaimTemplates) ? oldSelf.volumeClaimTemplates.map(c, $claim) : []]
    fieldPath: .volumeClaimTemplates
    message: *fixed
  # 1.5Gi and 1536Mi are the same size, but parsing is dear: a rule can afford
  # twelve claims. The controller's dry run finds a change to any further ones.
  - rule: |
      !has(self.volumeClaimTemplates) || !has(oldSelf.volumeClaimTemplates) ||
      [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11].all(i,
        i >= size(self.volumeClaimTemplates) || i >= size(oldSelf.volumeClaimTemplates) ||
        !self.volumeClaimTemplates[i].?spec.?resources.?requests.?storage.hasValue() ||
        !oldSelf.volumeClaimTemplates[i].?spec.?resources.?requests.?storage.hasValue() ||
        (type($size) == int ? double($size) : quantity($size).asApproximateFloat()) ==
        (type($oldSize) == int ? double($oldSize) : quantity($oldSize).asApproximateFloat()))
    fieldPath: .volumeClaimTemplates
    message: "a StatefulSet cannot change the size in a claim template: restore it, and resize the claims themselves"
  define:
    $size: self.volumeClaimTemplates[i].spec.resources.requests['storage']
    $oldSize: oldSelf.volumeClaimTemplates[i].spec.resources.requests['storage']
    $claim: |
      [dyn(c.?metadata.?name), dyn(c.?metadata.?labels.orValue({})), dyn(c.?metadata.?annotations.orValue({})),
        dyn(c.?spec.?accessModes), dyn(c.?spec.?storageClassName), dyn(c.?spec.?volumeMode.orValue('Filesystem')),
        dyn(c.?spec.?selector), dyn(c.?spec.?dataSource), dyn(c.?spec.?dataSourceRef)]

# Subsets: names and placement.

- at: [spec.topology.subsets.*.name]
  rules:
  - rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
    message: "must be a DNS label: lower-case letters, digits and inner hyphens"

- at: [spec.topology.subsets.*.nodeSelectorTerm.matchExpressions.*.operator]
  set: {enum: [In, NotIn, Exists, DoesNotExist, Gt, Lt]}

- at: [spec.topology.subsets.*.nodeSelectorTerm.matchExpressions.*]
  rules:
  - rule: |
      self.operator in ['Gt', 'Lt'] ? size(self.?values.orValue([])) == 1 :
        (self.operator in ['In', 'NotIn']) == (size(self.?values.orValue([])) > 0)
    message: In and NotIn need values, Gt and Lt need exactly one, and Exists and DoesNotExist take none

- at: [spec.topology.subsets.*.nodeSelectorTerm.matchFields.*]
  rules:
  - rule: self.key == 'metadata.name' && self.operator in ['In', 'NotIn'] && size(self.?values.orValue([])) == 1
    message: Kubernetes only matches the key metadata.name, with In or NotIn and exactly one value

- at: [spec.topology.subsets.*.tolerations.*.key]
  set: {maxLength: 317, pattern: '^(([a-z0-9]([-.a-z0-9]*[a-z0-9])?/)?[A-Za-z0-9]([-._A-Za-z0-9]{0,61}[A-Za-z0-9])?)?$'}

- at: [spec.topology.subsets.*.tolerations.*.operator]
  set: {enum: ["", Equal, Exists, Gt, Lt]}

- at: [spec.topology.subsets.*.tolerations.*.effect]
  set: {enum: ["", NoSchedule, PreferNoSchedule, NoExecute]}

- at: [spec.topology.subsets.*.tolerations.*]
  rules:
  - rule: "self.?operator.orValue('') == 'Exists' ? self.?value.orValue('') == '' : self.?key.orValue('') != ''"
    message: operator Exists takes no value, and any other needs a key
  - rule: "!has(self.tolerationSeconds) || self.?effect.orValue('') == 'NoExecute'"
    message: tolerationSeconds needs effect NoExecute

- at: [spec.topology.subsets.*]
  rules:
  - rule: |
      [self.?nodeSelectorTerm.?matchExpressions.orValue([])] == [oldSelf.?nodeSelectorTerm.?matchExpressions.orValue([])] &&
      [self.?nodeSelectorTerm.?matchFields.orValue([])] == [oldSelf.?nodeSelectorTerm.?matchFields.orValue([])]
    fieldPath: .nodeSelectorTerm
    message: &placed "a subset's placement cannot be changed: add a subset with a new name, and remove this one"
  - rule: |
      [has(self.tolerations) ? self.tolerations.map(t, $toleration) : []] ==
      [has(oldSelf.tolerations) ? oldSelf.tolerations.map(t, $toleration) : []]
    fieldPath: .tolerations
    message: *placed
  define:
    $toleration: |
      [t.?key.orValue(''), t.?operator.orValue('Equal'), t.?value.orValue(''), t.?effect.orValue(''),
        has(t.tolerationSeconds) ? string(t.tolerationSeconds) : '']

# Subsets: sizes.

- at: [spec.topology.subsets.*.replicas, spec.topology.subsets.*.minReplicas, spec.topology.subsets.*.maxReplicas]
  rules:
  # Kubernetes 1.32 prices "type(self) == int" as if it compared all of self.
  - rule: "type(self) in [int] ? self >= 0 && self <= 2147483647 : self in $percents"
    message: must be a number from 0 to 2147483647 without quotes, or a whole percentage from 0% to 100%

- at: [spec.topology.subsets]
  rules:
  - rule: "!self.exists(s, has(s.replicas)) || !self.exists(s, has(s.minReplicas) || has(s.maxReplicas))"
    message: "exact sizes and bounds cannot be mixed: use either replicas, or minReplicas and maxReplicas, in all subsets"
  - rule: size(self) == 0 || self.exists(s, !has(s.maxReplicas))
    message: "every subset has maxReplicas, so some replicas might fit nowhere: remove it from one"

# These also judge writes to /scale, so a total that the exact sizes cannot make
# up is refused to an autoscaler too.
- at: [spec]
  rules:
  - rule: $noSubsets || $exactSum <= self.replicas
    fieldPath: .topology.subsets
    messageExpression: |
      "the subsets' replicas add up to %d, more than spec.replicas (%d): lower them or raise it. Percentages are rounded half up"
        .format([$exactSum, self.replicas])
  - rule: $noSubsets || self.topology.subsets.exists(s, !has(s.replicas)) || $exactSum >= self.replicas
    fieldPath: .topology.subsets
    messageExpression: |
      "the subsets' replicas add up to %d, less than spec.replicas (%d): raise them, or remove one so that its subset takes the rest"
        .format([$exactSum, self.replicas])
  # A percentage can fall below a fixed bound as the total shrinks. That must not
  # stop anyone from scaling, so only a change to the subsets is judged.
  - rule: |
      $noSubsets ||
      oldSelf.hasValue() && [oldSelf.value().?topology.?subsets.orValue([])] == [self.topology.subsets] ||
      !self.topology.subsets.exists(s, $inverted)
    optionalOldSelf: true
    fieldPath: .topology.subsets
    messageExpression: |
      "subset %s has minReplicas above maxReplicas when spec.replicas is %d: lower the one or raise the other"
        .format([self.topology.subsets.filter(s, $inverted)[0].name, self.replicas])
  define:
    $noSubsets: "!has(self.topology) || !has(self.topology.subsets) || size(self.topology.subsets) == 0"
    $exactSum: self.topology.subsets.map(s, s.?replicas.orValue(0)).map(n, $resolved).sum()
    $inverted: |
      has(s.minReplicas) && has(s.maxReplicas) &&
      [[s.minReplicas, s.maxReplicas].map(n, $resolved)].exists(bounds, bounds[0] > bounds[1])
    $resolved: "type(n) == int ? int(n) : (self.replicas * $percents[?n].orValue(0) + 50) / 100"

# Adaptive scheduling.

- at: [spec.topology]
  rules:
  - rule: |
      self.?scheduleStrategy.?type.orValue('') != 'Adaptive' ||
      !has(self.subsets) || !self.subsets.exists(s, has(s.replicas))
    fieldPath: .subsets
    message: "Adaptive scheduling moves replicas, so a subset cannot have an exact size: use minReplicas and maxReplicas"

- at: [spec]
  rules:
  - rule: |
      self.?topology.?scheduleStrategy.?type.orValue('') != 'Adaptive' ||
      !self.?topology.?scheduleStrategy.?adaptive.?reserveUnschedulablePods.orValue(false) ||
      has(self.template.deploymentTemplate) || has(self.template.cloneSetTemplate)
    fieldPath: .topology.scheduleStrategy.adaptive.reserveUnschedulablePods
    message: "only Deployments and CloneSets can have stand-ins: use one of their templates, or turn this off"

# Partitions.

- at: [spec.updateStrategy.manualUpdate.partitions.*]
  set: {minimum: 0}

- at: [spec]
  rules:
  - rule: |
      !self.?updateStrategy.?manualUpdate.?partitions.hasValue() ||
      size($partitions) == (has(self.topology) && has(self.topology.subsets) ?
        size(self.topology.subsets.filter(s, s.name in $partitions)) : 0)
    fieldPath: .updateStrategy.manualUpdate.partitions
    message: "a key names no subset: use only names from spec.topology.subsets"
  define:
    $partitions: self.updateStrategy.manualUpdate.partitions
