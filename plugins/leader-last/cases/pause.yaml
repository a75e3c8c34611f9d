name: without the signal the judge has no objection
hook: judge
request:
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, candidate: true, ready: true, available: true}
response:
  verdict: proceed
---
name: a known leader clears the clock
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  verdict: proceed
  state: null
---
name: losing the leader starts the clock
hook: judge
request:
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  verdict: proceed
  state: {leaderless: 2026-01-01T12:00:00Z}
  requeueAfterSeconds: 60
---
name: after failover the rollout is paused
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  verdict: pause
  reason: 'after 1m0s, no leader is known: the signal leader is 0 for a, b'
  state: {leaderless: 2026-01-01T11:59:00Z}
---
name: the pause names the pods that give no answer
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  now: 2026-01-01T12:00:00Z
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  verdict: pause
  reason: 'after 1m0s, no leader is known: the signal leader has no value for b, c (refused)'
  state: {leaderless: 2026-01-01T11:59:00Z}
---
name: void samples pause nothing
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
response:
  verdict: proceed
  state: {leaderless: 2026-01-01T11:59:00Z}
  requeueAfterSeconds: 5
---
name: resuming starts the clock again
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  workload: {resumedAt: 2026-01-01T12:00:00Z}
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  verdict: proceed
  state: {leaderless: 2026-01-01T12:00:00Z}
  requeueAfterSeconds: 60
---
name: a pause would not protect members that are all down
hook: judge
request:
  state: {leaderless: 2026-01-01T11:59:00Z}
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: b, candidate: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  verdict: proceed
  state: null
---
name: the leader may be in an unchanged set
hook: judge
request:
  workload: {kind: RolloutGroup}
  omitted: 1
  now: 2026-01-01T12:00:00Z
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  verdict: proceed
