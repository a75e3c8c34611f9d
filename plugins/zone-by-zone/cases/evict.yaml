name: while all are available any one may go
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a0, candidate: true, ready: true, available: true, node: na0, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [a0, a1, b0]
  state: {members: {a: [a0, a1], b: [b0]}}
---
name: a pod that is stopping keeps drains in its zone
hook: select
request:
  state: {members: {a: [a0, a1], b: [b0]}}
  purpose: evict
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a0, ready: true, available: true, terminating: true, node: na0, nodeLabels: {topology.kubernetes.io/zone: a}}
response:
  names: [a1]
  reason: drains may take only from zone a, which has a pod down
---
name: so does its replacement while it has no node
hook: select
request:
  state: {members: {a: [a0, a1], b: [b0]}}
  purpose: evict
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a0}
response:
  names: [a1]
---
name: a replacement in another zone counts for both
hook: select
request:
  state: {members: {a: [a0, a1], b: [b0]}}
  purpose: evict
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a0, node: na0, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: []
  reason: drains wait, as zone a lacks a0 and zone b lacks a0
---
name: until it is available
hook: select
request:
  state: {members: {a: [a0, a1], b: [b0]}}
  purpose: evict
  budget: 1
  items:
  - {name: a0, candidate: true, ready: true, available: true, node: na0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [a0, a1, b0]
  state: {members: {a: [a1], b: [a0, b0]}}
---
name: a member whose zone was never known stops all drains
hook: select
request:
  state: {members: {a: [a0, a1], b: [b0]}}
  purpose: evict
  budget: 1
  items:
  - {name: a0, candidate: true, ready: true, available: true, node: na0, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, candidate: true, ready: true, available: true, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: new}
response:
  names: []
  reason: drains wait for new, whose zone is not known
---
name: so do pods that are down in two zones
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a1, candidate: true, ready: true, available: true, node: na1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: a0, node: na0, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: b0, node: nb0, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: []
  state: {members: {a: [a0, a1], b: [b0]}}
---
name: by group, no state is needed
hook: select
request:
  purpose: evict
  workload: {kind: RolloutGroup}
  settings: {by: group}
  budget: 1
  items:
  - {name: a-1, candidate: true, ready: true, available: true, group: a, ordinal: 1}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-0, group: a, ordinal: 0, terminating: true}
response:
  names: [a-1]
  reason: drains may take only from set a, which has a pod down
