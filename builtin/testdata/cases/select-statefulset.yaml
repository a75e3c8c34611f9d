name: a StatefulSet's pods go downward, ready or not
hook: select
request:
  workload: {kind: StatefulSet}
  budget: 1
  items:
  - {name: db-2, ordinal: 2, candidate: true}
  - {name: db-9, ordinal: 9, candidate: true, ready: true}
  - {name: db-10, ordinal: 10, candidate: true, ready: true}
  - {name: db-11, ordinal: 11, updated: true}
response:
  names: [db-10, db-9, db-2]
---
name: a drain may take any candidate
hook: select
request:
  workload: {kind: StatefulSet}
  purpose: evict
  budget: 1
  items:
  - {name: web-0, updated: true, candidate: true, ready: true, available: true}
  - {name: web-1, candidate: true, ready: true, available: true, ordinal: 1, draining: true}
  - {name: web-2, ordinal: 2}
response:
  names: [web-1, web-0]
