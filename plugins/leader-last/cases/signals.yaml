name: the signal takes the place of the label
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true, labels: {role: primary},
     signals: {leader: {value: 0}}}
response:
  names: [b]
  reason: followers first; last is a
  state: {seen: true}
---
name: a member that gives no answer is not a follower
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  names: [c]
  state: {seen: true}
---
name: the leader waits for a member that gives no answer
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: []
  reason: 'waiting to learn who is a follower: the signal leader has no value for b (refused)'
  state: {seen: true}
---
name: a member that is down and gives no answer goes if another leads
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}, caughtUp: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [b]
  reason: waiting for b to catch up
  state: {seen: true}
---
name: with no known leader only followers that are down go
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
  - {name: c, candidate: true,
     signals: {leader: {value: 0}}}
  - {name: d, candidate: true,
     signals: {leader: {error: void}}}
response:
  names: [c]
  reason: 'no leader is known: the signal leader has no value for b (void)'
  requeueAfterSeconds: 60
  state: {troubled: 2026-01-01T12:00:00Z}
---
name: after failover all that are down go, and still none that is ready
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true, troubled: 2026-01-01T11:59:00Z}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: d, candidate: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: [d]
  reason: 'no leader is known: the signal leader is 0 for a, b'
  state: {seen: true, troubled: 2026-01-01T11:59:00Z}
---
name: a rollback takes no ready member without a known leader either
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
  - {name: b, candidate: true,
     signals: {leader: {error: void}}}
response:
  names: [b]
  state: {troubled: 2026-01-01T12:00:00Z}
---
name: a leader that is stopping counts as none
hook: select
request:
  now: 2026-01-01T12:00:00Z
  budget: 1
  items:
  - {name: a, ready: true, available: true, terminating: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  names: []
  requeueAfterSeconds: 60
  state: {troubled: 2026-01-01T12:00:00Z}
---
name: a lone member needs no signal and no switchover
hook: select
request:
  now: 2026-01-01T12:00:00Z
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}, caughtUp: {value: 0}}}
response:
  names: [a]
  state: {}
---
name: followers go while all are caught up, whatever the leader says
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [b]
  state: {seen: true}
---
name: an updated follower that lags holds the rollout
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  reason: waiting for c to catch up
  state: {seen: true}
---
name: an updated follower that lags holds the leader
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  reason: waiting for c to catch up; last is a
  state: {seen: true}
---
name: an old follower that lags may itself go
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: [c]
  reason: waiting for c to catch up
  state: {seen: true}
---
name: a void sample releases nobody
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {error: void}}}
response:
  names: []
  reason: 'waiting for the followers to catch up: the signal caughtUp has no value for c (void)'
  state: {seen: true}
---
name: a follower that is stopping is not caught up
hook: select
request:
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, ready: true, available: true, terminating: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  state: {seen: true}
---
name: the label works together with caughtUp
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary},
     signals: {caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {caughtUp: {value: 0}}}
response:
  names: []
  reason: waiting for c to catch up
  state: {seen: true}
---
name: no follower that lags blocks a rollback
hook: select
request:
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
  - {name: d, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: [c, b]
  state: {seen: true}
---
name: a rollback waits for a member that gives no answer
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: []
  requeueAfterSeconds: 60
  state: {seen: true, blocked: {item: b, since: 2026-01-01T12:00:00Z}}
---
name: a rollback takes such a member after failover
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  state: {seen: true, blocked: {item: b, since: 2026-01-01T11:59:00Z}}
  budget: 1
  items:
  - {name: a, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: [b]
  state: {seen: true, blocked: {item: b, since: 2026-01-01T11:59:00Z}}
---
name: but not on a void sample
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  state: {seen: true, blocked: {item: b, since: 2026-01-01T11:59:00Z}}
  budget: 1
  items:
  - {name: a, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
response:
  names: []
  requeueAfterSeconds: 5
  state: {seen: true, blocked: {item: b, since: 2026-01-01T11:59:00Z}}
---
name: a leader in an unchanged set lets the followers go
hook: select
request:
  workload: {kind: RolloutGroup}
  actions: [switchover]
  budget: 1
  items:
  - {name: replica-0, candidate: true, ready: true, available: true, group: replica,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: primary-0, updated: true, ready: true, available: true, group: primary,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
response:
  names: [replica-0]
  reason: updating followers
  state: {seen: true}
---
name: a member that gives no answer is no canary
hook: select
request:
  purpose: canary
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  names: [c, a]
