name: a CloneSet updates its least healthy pods first, and then the least proven
hook: select
request:
  workload: {kind: CloneSet}
  budget: 1
  items:
  - {name: web-a, node: n1, candidate: true, ready: true, available: true, availableSince: 2026-01-01T10:00:00Z}
  - {name: web-b, node: n2, candidate: true, ready: true, available: true, availableSince: 2026-01-01T11:00:00Z}
  - {name: web-c, node: n3, candidate: true}
  - {name: web-new-1}
response:
  names: [web-c, web-b, web-a]
---
name: pods that match a scatter term are kept apart
hook: select
request:
  workload: {kind: CloneSet}
  settings: {scatterStrategy: [{key: hot, value: "yes"}]}
  budget: 1
  items:
  - {name: web-a, candidate: true, ready: true, labels: {hot: "yes"}}
  - {name: web-b, candidate: true, ready: true, labels: {hot: "yes"}}
  - {name: web-c, candidate: true, ready: true}
  - {name: web-d, candidate: true, ready: true}
response:
  names: [web-a, web-c, web-d, web-b]
---
name: a scale-down takes the cheapest pod, and then one from the fullest zone
hook: select
request:
  workload: {kind: CloneSet}
  purpose: remove
  budget: 2
  items:
  - {name: web-a, node: n1, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: a}}
  - {name: web-b, node: n2, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - {name: web-c, node: n3, candidate: true, ready: true, available: true, nodeLabels: {topology.kubernetes.io/zone: b}}
  - name: web-d
    node: n4
    candidate: true
    ready: true
    available: true
    nodeLabels: {topology.kubernetes.io/zone: a}
    annotations: {controller.kubernetes.io/pod-deletion-cost: "-1"}
response:
  names: [web-d, web-b, web-a, web-c]
---
name: a CloneSet's settings that cannot be read
hook: select
request:
  workload: {kind: CloneSet}
  settings: {topologyKeys: rack}
  items:
  - {name: web-a, candidate: true}
error: the CloneSet's settings
