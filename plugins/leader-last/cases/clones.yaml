name: a CloneSet's leader that stays down goes first, as it keeps a successor from making room
hook: select
request:
  workload: {kind: CloneSet}
  now: 2026-01-01T12:05:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 1
  items:
  - {name: web-a, candidate: true, labels: {role: leader}}
  - {name: web-b, candidate: true, ready: true, available: true}
  - {name: web-x, updated: true, ready: true, available: true}
response:
  names: [web-a]
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
