name: a zone's pods are named again once their successor is available, wherever that runs
hook: select
request:
  workload: {kind: CloneSet}
  state: {zone: a}
  budget: 1
  items:
  - {name: web-b, candidate: true, ready: true, available: true, node: n2, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: web-a, candidate: true, ready: true, available: true, node: n1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: web-x, updated: true, ready: true, available: true, node: n2, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [web-a]
---
name: an old pod that is down goes first, as it keeps a successor from making room
hook: select
request:
  workload: {kind: CloneSet}
  state: {zone: a}
  budget: 1
  items:
  - {name: web-c, candidate: true, node: n3, nodeLabels: {topology.kubernetes.io/zone: c}}
  - {name: web-a, candidate: true, ready: true, available: true, node: n1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: web-x, updated: true, ready: true, available: true, node: n2, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [web-c]
---
name: the next zone waits for a pod that is missing
hook: select
request:
  workload: {kind: CloneSet}
  state: {zone: a}
  budget: 1
  items:
  - {name: web-b, candidate: true, ready: true, available: true, node: n2, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: web-new-1, terminating: true}
response:
  names: []
  reason: waiting for web-new-1 to be available; next is zone b
---
name: a drain moves pods only from the zone that has one down, and no names are stored
hook: select
request:
  workload: {kind: CloneSet}
  purpose: evict
  budget: 1
  items:
  - {name: web-a, candidate: true, draining: true, ready: true, available: true, node: n1, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: web-b, candidate: true, draining: true, ready: true, available: true, node: n2, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: web-c, node: n3, nodeLabels: {topology.kubernetes.io/zone: b}}
response:
  names: [web-b]
