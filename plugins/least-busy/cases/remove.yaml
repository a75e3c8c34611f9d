name: enough idle pods need no wait
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
response:
  names: [b, c]
---
name: idle and broken pods go, and the rest is awaited
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 4
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: d, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: e, candidate: true}
response:
  names: [e, b]
  reason: waiting until 2026-01-01T12:10:00Z for 2 pods to become idle
  requeueAfterSeconds: 60
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
---
name: the setting idle is inclusive
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m, idle: 2}
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: [b]
---
name: an unknown load is never idle
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, signals: {busy: {error: connection refused}}}
response:
  names: []
  reason: waiting until 2026-01-01T12:10:00Z for a pod to become idle; the signal busy has no value for a (connection refused)
  requeueAfterSeconds: 60
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
---
name: another answer does not start the wait again
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:09:40Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:09:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
response:
  names: []
  requeueAfterSeconds: 20
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:09:00Z}
---
name: the wait outlasts a restart of the manager
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:06:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:02:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: []
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:06:00Z}
  requeueAfterSeconds: 60
---
name: after maxWait the least busy go
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:10:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:09:00Z}
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: c, candidate: true, ready: true}
  - {name: d, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: [b, d]
  reason: too few pods became idle within maxWait, so the least busy go
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b, d]}
---
name: the same question gets the same answer
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:10:00Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b, d]}
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: c, candidate: true, ready: true}
  - {name: d, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}}
response:
  names: [b, d]
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b, d]}
---
name: a pod that has become idle goes in place of an overdue one
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:10:05Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
  budget: 1
  items:
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
response:
  names: [a, b]
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b]}
---
name: the next scale-down has a wait of its own
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:11:00Z
  state: {asked: 2026-01-01T12:10:00Z, overdue: [b, d]}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
response:
  names: []
  state: {since: 2026-01-01T12:11:00Z, asked: 2026-01-01T12:11:00Z}
  requeueAfterSeconds: 60
---
name: so has one that follows a scale-down that was called off
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:30:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:03:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
response:
  names: []
  state: {since: 2026-01-01T12:30:00Z, asked: 2026-01-01T12:30:00Z}
  requeueAfterSeconds: 60
---
name: the wait ends when enough pods are idle
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:04:00Z
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:03:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
response:
  names: [b]
  state: null
---
name: a scale-down waits also after an abort
hook: select
request:
  purpose: remove
  settings: {maxWait: 10m}
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "3"}}
response:
  names: []
  requeueAfterSeconds: 60
  state: {since: 2026-01-01T12:00:00Z, asked: 2026-01-01T12:00:00Z}
