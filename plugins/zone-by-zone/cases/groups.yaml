name: by group, each set is a zone
hook: select
request:
  workload: {kind: RolloutGroup}
  settings: {by: group}
  budget: 1
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-1, candidate: true, ready: true, available: true, group: a, ordinal: 1}
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
response:
  names: [a-1, a-0]
  reason: updating set a
  state: {zone: a}
---
name: the next set waits for a member that has no pod
hook: select
request:
  state: {zone: a}
  workload: {kind: RolloutGroup}
  settings: {by: group}
  budget: 1
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-0, group: a, ordinal: 0, terminating: true}
response:
  names: []
  reason: waiting for a-0 to be available; next is set b
---
name: a finished set soaks
hook: select
request:
  state: {zone: a}
  now: 2026-01-01T12:00:00Z
  workload: {kind: RolloutGroup}
  settings: {by: group, soak: 1m}
  budget: 1
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-0, updated: true, ready: true, available: true, group: a, ordinal: 0, availableSince: 2026-01-01T12:00:00Z}
response:
  names: []
  reason: soaking until 2026-01-01T12:01:00Z; next is set b
  requeueAfterSeconds: 60
  state: {zone: a, finished: 2026-01-01T12:00:00Z}
---
name: an unchanged set does not delay the first one
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {kind: RolloutGroup}
  settings: {by: group, soak: 1m}
  budget: 1
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-0, updated: true, ready: true, available: true, group: a, ordinal: 0, availableSince: 2025-01-01T00:00:00Z}
response:
  names: [b-0]
  state: {zone: b}
---
name: an old pod that is down goes first, as it holds up the other sets
hook: select
request:
  workload: {kind: RolloutGroup}
  settings: {by: group}
  budget: 1
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, candidate: true, group: b, ordinal: 0}
response:
  names: [b-0]
  reason: updating what is down in set b, as it holds up the rest
---
name: also if a member without a pod waits for it
hook: select
request:
  state: {zone: a}
  workload: {kind: RolloutGroup}
  settings: {by: group}
  budget: 1
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, candidate: true, group: b, ordinal: 0}
  - {name: b-1, group: b, ordinal: 1, terminating: true}
response:
  names: [b-0]
---
name: and also if zones go by node label
hook: select
request:
  workload: {kind: RolloutGroup}
  budget: 1
  items:
  - {name: x-0, candidate: true, ready: true, available: true, group: x, node: nx-0, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: w-0, candidate: true, group: w, node: nw-0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: w-1, group: w, ordinal: 1, terminating: true}
response:
  names: [w-0]
---
name: the settings can name another node label
hook: select
request:
  settings: {nodeLabel: rack}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, node: n1, nodeLabels: {rack: r2, topology.kubernetes.io/zone: a}}
  - {name: b, candidate: true, ready: true, available: true, node: n2, nodeLabels: {rack: r1, topology.kubernetes.io/zone: a}}
response:
  names: [b]
  reason: updating zone r1
  state: {zone: r1}
