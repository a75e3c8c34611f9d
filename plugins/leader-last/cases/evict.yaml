name: the leader is guarded
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
  - {name: c, candidate: true, ready: true, available: true}
response:
  names: [b, c]
  reason: the leader a is guarded
---
name: unless it is the only pod
hook: select
request:
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 1}}}
response:
  names: [a]
---
name: without the action a draining leader waits for someone to move it
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: [b]
  reason: the leader a is guarded until another member leads
---
name: without a leader all are guarded
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: []
  reason: 'all pods are guarded, as no member has the label role with a value of ["leader" "primary" "master"]'
---
name: so they are while the leader is down
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
  - {name: a,
     signals: {leader: {value: 1}}}
response:
  names: []
  reason: all pods are guarded while the leader a is down
---
name: a member that gives no answer is guarded
hook: select
request:
  purpose: evict
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {error: void}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}}}
response:
  names: [c]
  reason: the leader a is guarded; the signal leader has no value for b (void)
---
name: while a follower lags only it may go, even in a rollback
hook: select
request:
  workload: {rollback: true}
  purpose: evict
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
  reason: the leader a is guarded; waiting for c to catch up
---
name: a draining leader hands over to a stable peer
hook: select
request:
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: d, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: d}]
  state: {switchover: {item: a, peer: d}}
---
name: in a rollback the stable peers are the updated ones
hook: select
request:
  workload: {rollback: true}
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
  - {name: c, updated: true, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: c}]
  state: {switchover: {item: a, peer: c}}
---
name: any fit peer will do if none is stable
hook: select
request:
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, updated: true, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
  state: {switchover: {item: a, peer: b}}
---
name: if all are draining the followers move first
hook: select
request:
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: b, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [b]
  reason: the leader a cannot hand over, as no follower is available, caught up and on a node that is not draining
---
name: nobody goes while the action runs
hook: select
request:
  state: {switchover: {item: a, peer: b}}
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}},
     actions: {switchover: {phase: Running}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: []
  actions: [{name: switchover, item: a, peer: b}]
---
name: the former leader may then go
hook: select
request:
  state: {switchover: {item: a, peer: b}}
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, draining: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}},
     actions: {switchover: {phase: Succeeded}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}}}
  - {name: c, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [a, c]
  actions: [{name: switchover, item: a, peer: b}]
---
name: an uncordoned leader needs no switchover after all
hook: select
request:
  state: {switchover: {item: a, peer: b}}
  purpose: evict
  actions: [switchover]
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {leader: {value: 1}, caughtUp: {value: 0}},
     actions: {switchover: {phase: Failed}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {leader: {value: 0}, caughtUp: {value: 1}}}
response:
  names: [b]
  state: {}
