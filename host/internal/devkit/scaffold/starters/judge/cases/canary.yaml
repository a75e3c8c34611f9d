# "target" caps how many items are updated. The rollout ends once there is none.
name: one goes first
hook: judge
request:
  total: 2
  items:
  - {name: web-0, candidate: true}
  - {name: web-1, candidate: true}
response:
  verdict: proceed
  target: 1
---
name: the canary soaks
hook: judge
request:
  settings: {soak: 10m}
  now: 2026-01-01T12:04:00Z
  total: 2
  items:
  - {name: web-0, candidate: true}
  - {name: web-1, updated: true, available: true, availableSince: 2026-01-01T12:00:00Z}
response:
  verdict: proceed
  target: 1
  reason: the canary soaks until 2026-01-01T12:10:00Z
  requeueAfterSeconds: 360
---
name: the rest follow the soak
hook: judge
request:
  now: 2026-01-01T12:01:00Z
  total: 2
  items:
  - {name: web-0, candidate: true}
  - {name: web-1, updated: true, available: true, availableSince: 2026-01-01T12:00:00Z}
response:
  verdict: proceed
---
name: crashes abort the rollout
hook: judge
request:
  total: 1
  items:
  - {name: web-0, updated: true, restarts: 3}
response:
  verdict: abort
