name: a broken pod does not wait, and uses no budget
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: b, candidate: true, annotations: {apps.tack.dev/busy: "5"}}
response:
  names: [b]
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
  requeueAfterSeconds: 60
---
name: no wait starts without budget
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 0
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: b, candidate: true}
response:
  names: [b]
---
name: a rollback does not wait
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:01:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: b, candidate: true, ready: true}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
response:
  names: [c, a, b]
  state: null
---
name: after maxWait a successor is started for the least busy
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:10:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:09:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
response:
  names: [b]
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
---
name: the same pod goes for it, however long that took
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:40:00Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "7"}}
  - {name: new, updated: true, ready: true, available: true}
response:
  names: [b, a]
  state: {asked: 2026-01-01T12:40:00Z, overdue: [b]}
---
name: the next pod has a wait of its own
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:11:00Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: new, updated: true, ready: true, available: true}
response:
  names: []
  state: {since: 2026-01-01T12:11:00Z, asked: 2026-01-01T12:11:00Z}
  requeueAfterSeconds: 60
---
name: also after an update in place
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:11:00Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: b, updated: true, ready: true}
response:
  names: []
  state: {since: 2026-01-01T12:11:00Z, asked: 2026-01-01T12:11:00Z}
  requeueAfterSeconds: 60
---
name: a long pause does not use up the wait
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:30:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:01:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: []
  state: {since: 2026-01-01T12:30:00Z, asked: 2026-01-01T12:30:00Z}
  requeueAfterSeconds: 60
---
name: unreadable state counts as none
hook: select
request:
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  state: [1]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: []
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
  requeueAfterSeconds: 60
