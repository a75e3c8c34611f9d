name: subsets go in listed order
hook: select
request:
  workload: {kind: UnitedDeployment}
  budget: 2
  items:
  - {name: east, ordinal: 1, replicas: 3, candidate: true, ready: true, available: true}
  - {name: west, ordinal: 0, replicas: 3, candidate: true, ready: true, available: true}
response:
  names: [west]
  reason: updating subset west
  state: {zone: west}
---
name: a subset waits for the one before
hook: select
request:
  workload: {kind: UnitedDeployment}
  state: {zone: west}
  budget: 2
  items:
  - {name: east, ordinal: 1, replicas: 3, candidate: true, ready: true, available: true}
  - {name: west, ordinal: 0, replicas: 3, updated: true}
response:
  names: []
  reason: waiting for subset west to be available; next is subset east
---
name: an empty subset is neither waited for nor soaked
hook: select
request:
  workload: {kind: UnitedDeployment}
  settings: {soak: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 2
  items:
  - {name: east, ordinal: 1, replicas: 3, candidate: true, ready: true, available: true}
  - {name: west, ordinal: 0, replicas: 0, updated: true}
response:
  names: [east]
  state: {zone: east}
---
name: an empty subset leaves the finished soak on record
hook: select
request:
  workload: {kind: UnitedDeployment}
  settings: {soak: 10m}
  now: 2026-01-01T12:12:00Z
  state: {zone: a, finished: 2026-01-01T12:02:00Z}
  budget: 3
  items:
  - {name: b, ordinal: 1, replicas: 0, candidate: true, ready: true, available: true}
  - {name: c, ordinal: 2, replicas: 3, candidate: true, ready: true, available: true}
  - {name: a, ordinal: 0, replicas: 3, updated: true, ready: true, available: true, availableSince: 2026-01-01T12:02:00Z}
response:
  names: [b]
---
name: a subset that is down keeps its place in the list
hook: select
request:
  workload: {kind: UnitedDeployment}
  budget: 2
  items:
  - {name: west, ordinal: 0, replicas: 3, candidate: true, ready: true, available: true}
  - {name: east, ordinal: 1, replicas: 3, candidate: true}
response:
  names: [west]
  state: {zone: west}
---
name: a rollback fixes the broken subset first
hook: select
request:
  workload: {kind: UnitedDeployment, rollback: true}
  budget: 3
  items:
  - {name: west, ordinal: 0, replicas: 3, candidate: true, ready: true, available: true}
  - {name: east, ordinal: 1, replicas: 3, candidate: true}
  - {name: north, ordinal: 2, replicas: 3, updated: true, ready: true, available: true}
response:
  names: [east]
  state: {zone: east}
---
name: a subset that the last revision broke gets the fix first
hook: select
request:
  workload: {kind: UnitedDeployment}
  budget: 2
  items:
  - {name: west, ordinal: 0, candidate: true, ready: true, available: true, replicas: 3, readyReplicas: 3}
  - {name: east, ordinal: 1, candidate: true, replicas: 3, restarts: 4, waitingReason: CrashLoopBackOff}
response:
  names: [east]
  state: {zone: east}
