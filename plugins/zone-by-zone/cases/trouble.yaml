name: a broken revision stops in its first zone
hook: select
request:
  state: {zone: a}
  budget: 1
  items:
  - {name: b1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a1, updated: true, waitingReason: CrashLoopBackOff, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: []
---
name: a new revision supersedes a broken one
hook: select
request:
  workload: {revision: v3}
  state: {revision: v2, zone: b}
  budget: 0
  items:
  - {name: a1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a2, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [a1, a2]
  state: {revision: v3, zone: a}
---
name: an old pod that is down elsewhere waits its turn
hook: select
request:
  budget: 1
  items:
  - {name: c1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: c}}
  - {name: a1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [a1]
  state: {zone: a}
---
name: an old pod that holds the whole budget goes out of turn
hook: select
request:
  state: {zone: a}
  budget: 0
  items:
  - {name: c1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: c}}
  - {name: c2, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: c}}
  - {name: a1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [c1]
  reason: updating what is down in zone c, as it holds up the rest
---
name: nothing goes out of turn while a replacement is on its way
hook: select
request:
  state: {zone: a}
  budget: 0
  items:
  - {name: c1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: c}}
  - {name: a2, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a1, updated: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [a2]
---
name: an old pod that is down and held back is not waited for
hook: select
request:
  state: {zone: a}
  budget: 1
  items:
  - {name: b1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a1, created: 2026-01-01T00:00:00Z, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a2, updated: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [b1]
  state: {zone: b}
---
name: members that wait behind a broken pod do not keep it
hook: select
request:
  budget: 0
  items:
  - {name: a0, candidate: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: db-1}
response:
  names: [a0]
---
name: a dead node does not stop the rollout
hook: select
request:
  state: {zone: a}
  budget: 1
  items:
  - {name: b1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a1, terminating: true, nodeNotReady: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a2, updated: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [b1]
  state: {zone: b}
---
name: losing most of an updated zone does
hook: select
request:
  state: {zone: a}
  budget: 1
  items:
  - {name: b1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a1, updated: true, nodeNotReady: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a2, updated: true, nodeNotReady: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a3, updated: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: []
---
name: a rollback starts where pods are down
hook: select
request:
  workload: {rollback: true}
  budget: 0
  items:
  - {name: a1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: c1, updated: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: c}}
response:
  names: [b1]
  reason: rolling back zone b
  state: {zone: b}
---
name: a rollback still goes zone by zone
hook: select
request:
  workload: {rollback: true}
  state: {zone: b}
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b1, updated: true, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: []
---
name: a rollback does not wait to replace what is down
hook: select
request:
  workload: {rollback: true}
  state: {zone: b}
  budget: 1
  items:
  - {name: a1, candidate: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a2, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b1, updated: true, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [a1]
---
name: a rollback ignores trouble where the rollout never came
hook: select
request:
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: c1, updated: true, nodeLabels: {topology.kubernetes.io/zone: c}}
response:
  names: [a1]
  state: {zone: a}
