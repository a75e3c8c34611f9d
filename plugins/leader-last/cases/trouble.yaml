name: after a switchover the former leader goes as a follower
hook: select
request:
  state: {seen: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, updated: true, ready: true, available: true, labels: {role: primary}}
response:
  names: [a]
  state: {seen: true}
---
name: during an election nothing that serves goes
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, candidate: true}
response:
  names: [b]
  reason: waiting until 2026-01-01T12:01:00Z for a new leader
  requeueAfterSeconds: 60
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: an election that never ends does not stop the fix
hook: select
request:
  now: 2026-01-01T12:01:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
response:
  names: [a]
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: a leader that is down gets time to recover or hand over
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 0
  items:
  - {name: a, candidate: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: []
  reason: waiting until 2026-01-01T12:01:00Z for the leader a to be ready
  requeueAfterSeconds: 60
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: a leader that stays down and holds the budget goes first
hook: select
request:
  now: 2026-01-01T12:01:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 0
  items:
  - {name: a, candidate: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: [a]
  reason: the leader a is down and holds up the rest
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: a leader that is down stays last if the budget allows
hook: select
request:
  now: 2026-01-01T12:01:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: [b]
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: a leader that is down is not given a revision that is failing
hook: select
request:
  now: 2026-01-01T12:01:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 0
  items:
  - {name: a, candidate: true, labels: {role: primary}}
  - {name: b, updated: true}
response:
  names: []
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
---
name: a leader that recovers is last again
hook: select
request:
  now: 2026-01-01T12:05:00Z
  state: {seen: true, troubled: 2026-01-01T12:00:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: [b]
  state: {seen: true}
---
name: a rollback replaces a leader that is down at once
hook: select
request:
  workload: {rollback: true}
  budget: 0
  items:
  - {name: a, candidate: true, labels: {role: primary}}
  - {name: b, updated: true}
response:
  names: [a]
---
name: in a RolloutGroup a leader that stays down holds up the other sets whatever the budget
hook: select
request:
  workload: {kind: RolloutGroup}
  now: 2026-01-01T12:00:00Z
  state: {seen: true, troubled: 2026-01-01T11:59:00Z}
  budget: 1
  items:
  - {name: a-0, candidate: true, group: a, ordinal: 0, labels: {role: primary}}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-1, group: a, ordinal: 1, terminating: true}
response:
  names: [a-0]
  reason: the leader a-0 is down and holds up the rest
  state: {seen: true, troubled: 2026-01-01T11:59:00Z}
