# Only a candidate may be named.
name: the youngest go first
hook: select
request:
  settings: {batch: 2}
  items:
  - {name: web-0, candidate: true, created: 2026-01-02T00:00:00Z}
  - {name: web-1, candidate: true, created: 2026-01-01T00:00:00Z}
  - {name: web-2, candidate: true, created: 2026-01-03T00:00:00Z}
response:
  names: [web-2, web-0]
---
name: a batch waits for the one before it
hook: select
request:
  items:
  - {name: web-0, candidate: true}
  - {name: web-1, updated: true}
response:
  names: []
  reason: waiting for web-1
---
name: an empty batch is refused
hook: select
request:
  settings: {batch: 0}
error: batch is 0; it must be at least 1
