name: sets go by name, each from its highest ordinal
hook: select
request:
  workload: {kind: RolloutGroup}
  budget: 1
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-2, candidate: true, ready: true, available: true, group: a, ordinal: 2}
  - {name: a-10, candidate: true, ready: true, available: true, group: a, ordinal: 10}
response:
  names: [a-10, a-2, b-0]
---
name: a set that has begun is finished first
hook: select
request:
  workload: {kind: RolloutGroup}
  budget: 1
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: b-1, updated: true, ready: true, available: true, group: b, ordinal: 1}
response:
  names: [b-0, a-0]
---
name: a member without a pod has begun its set
hook: select
request:
  workload: {kind: RolloutGroup}
  budget: 1
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: b-1, group: b, ordinal: 1, terminating: true}
response:
  names: [b-0, a-0]
---
name: pods that are not ready go first, in every set
hook: select
request:
  workload: {kind: RolloutGroup}
  budget: 1
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: c-0, candidate: true, group: c, ordinal: 0}
  - {name: b-0, candidate: true, group: b, ordinal: 0}
  - {name: a-1, updated: true, ready: true, available: true, group: a, ordinal: 1}
response:
  names: [b-0, c-0, a-0]
---
name: a drain may take any candidate of a group
hook: select
request:
  workload: {kind: RolloutGroup}
  purpose: evict
  budget: 1
  items:
  - {name: a-0, updated: true, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: b-1, group: b, ordinal: 1}
response:
  names: [a-0, b-0]
