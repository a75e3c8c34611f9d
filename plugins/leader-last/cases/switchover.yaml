name: the leader hands over before it goes
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  reason: moving the leader from a to b
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: without the action the leader just goes
hook: select
request:
  actions: [flush]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [a]
  state: {seen: true}
---
name: the label is enough for a switchover
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, updated: true, ready: true, available: true}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: the peer is updated and not draining
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: d, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: d}]
  state: {seen: true, switchover: {item: a, peer: d}}
---
name: the leader stays if no updated peer is fit
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  reason: >-
    the leader a cannot hand over, as no updated follower is available, caught up and on a node that is not
    draining
  state: {seen: true}
---
name: an old peer will do if a partition holds back all the others
hook: select
request:
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: where each set has a leader, the peer is of the same set
hook: select
request:
  workload: {kind: RolloutGroup}
  actions: [switchover]
  budget: 1
  items:
  - {name: y-0, candidate: true, ready: true, available: true, group: shard-y,
     signals: {leader: {value: 1}}}
  - {name: x-0, updated: true, ready: true, available: true, group: shard-x,
     signals: {leader: {value: 1}}}
  - {name: x-1, updated: true, ready: true, available: true, group: shard-x,
     signals: {leader: {value: 0}}}
  - {name: y-1, updated: true, ready: true, available: true, group: shard-y,
     signals: {leader: {value: 0}}}
response:
  names: []
  actions: [{name: switchover, item: y-0, peer: y-1}]
  state: {seen: true, switchover: {item: y-0, peer: y-1}}
---
name: where the sets share a leader, the peer may be of any
hook: select
request:
  workload: {kind: RolloutGroup}
  actions: [switchover]
  budget: 1
  items:
  - {name: y-0, candidate: true, ready: true, available: true, group: zone-y,
     signals: {leader: {value: 1}}}
  - {name: x-0, updated: true, ready: true, available: true, group: zone-x,
     signals: {leader: {value: 0}}}
response:
  names: []
  actions: [{name: switchover, item: y-0, peer: x-0}]
  state: {seen: true, switchover: {item: y-0, peer: x-0}}
---
name: the peer stays the same while the action runs
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: c}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Running}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: c}]
  state: {seen: true, switchover: {item: a, peer: c}}
---
name: void samples are no change of mind
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:50Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {error: void}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  requeueAfterSeconds: 60
  state: {seen: true, troubled: 2026-01-01T12:00:00Z, switchover: {item: a, peer: b}}
---
name: nor are they after a failure
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {error: void}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {error: void}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: the former leader goes
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:50Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [a]
  actions: [{name: switchover, item: a, peer: b}]
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: it also goes if the action failed but the leader has moved
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [a]
  state: {seen: true}
---
name: it stays prepared while another follower catches up
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:50Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  reason: waiting for c to catch up
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: it gives up its budget to a follower that must go first
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:50Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: [c]
  state: {seen: true}
---
name: a failed switchover is asked for again with the same peer
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: c}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: c}]
  state: {seen: true, switchover: {item: a, peer: c}}
---
name: or with another if that peer is no longer fit
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: c}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: it is not retried while the peer lags
hook: select
request:
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  state: {seen: true}
---
name: success alone releases nobody
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1, sampledAt: 2026-01-01T12:00:00Z}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:50Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  reason: waiting for a to step down after its switchover
  requeueAfterSeconds: 5
  state: {seen: true, switchover: {item: a, peer: b}}
---
name: a success that has changed nothing is dropped for one answer
hook: select
request:
  now: 2026-01-01T12:00:00Z
  state: {seen: true, switchover: {item: a, peer: b}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1, sampledAt: 2026-01-01T12:00:00Z}},
     actions: {switchover: {phase: Succeeded, since: 2026-01-01T11:59:45Z}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0, sampledAt: 2026-01-01T12:00:00Z}}}
response:
  names: []
  reason: a still leads after its switchover, which will be tried again
  requeueAfterSeconds: 1
  state: {seen: true}
---
name: no follower goes while a drain moves the leader
hook: select
request:
  budget: 2
  actions: [switchover]
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}},
     actions: {switchover: {phase: Running}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  names: []
  reason: waiting for the switchover from a
  state: {seen: true}
---
name: a rollback gives a peer time to catch up
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: []
  requeueAfterSeconds: 60
  state: {seen: true, blocked: {item: a, since: 2026-01-01T12:00:00Z}}
---
name: but goes on after failover
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  state: {seen: true, blocked: {item: a, since: 2026-01-01T11:59:00Z}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 0}}}
response:
  names: [a]
  reason: rolling back the leader a, which has not handed over in time
  state: {seen: true, blocked: {item: a, since: 2026-01-01T11:59:00Z}}
---
name: as it does if the switchover keeps failing
hook: select
request:
  now: 2026-01-01T12:00:00Z
  workload: {rollback: true}
  state: {seen: true, blocked: {item: a, since: 2026-01-01T11:59:00Z}}
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [a]
  state: {seen: true, blocked: {item: a, since: 2026-01-01T11:59:00Z}}
