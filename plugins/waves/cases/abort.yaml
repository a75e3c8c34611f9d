name: too many restarts abort
hook: judge
request:
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true, restarts: 3, waitingReason: CrashLoopBackOff}
response:
  verdict: abort
  reason: a restarted 3 times (CrashLoopBackOff); maxRestarts is 2
---
name: restarts abort after the last step too
hook: judge
request:
  settings: {maxRestarts: 0}
  state: {step: 3}
  total: 1
  items:
  - {name: a, updated: true, ready: true, available: true, restarts: 1}
response:
  verdict: abort
---
name: requested restarts and those of old pods do not count
hook: judge
request:
  settings: {maxRestarts: 0}
  state: {step: 3}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true, restarts: 9}
  - {name: a, updated: true, ready: true, available: true, restarts: 4, requestedRestarts: 4}
response:
  verdict: proceed
  state: {step: 3}
---
name: a member that never comes up aborts at the deadline
hook: judge
request:
  now: 2026-01-01T12:30:00Z
  state: {waiting: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true, waitingReason: ImagePullBackOff}
response:
  verdict: abort
  reason: a was not available within the deadline of 30m0s (ImagePullBackOff)
---
name: progress starts the deadline again
hook: judge
request:
  now: 2026-01-01T12:30:00Z
  state: {step: 3, waiting: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: a, updated: true, ready: true, available: true}
  - {name: b, terminating: true}
response:
  verdict: proceed
  requeueAfterSeconds: 1800
  state: {step: 3, waiting: 2026-01-01T12:30:00Z, done: 1}
---
name: waiting for a partition or a user uses up no deadline
hook: judge
request:
  now: 2026-01-01T23:00:00Z
  state: {waiting: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, candidate: true, ready: true, available: true}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: flapping does not put the deadline off
hook: judge
request:
  settings: {steps: [1], soak: 10m}
  now: 2026-01-01T12:40:00Z
  state: {reached: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true}
response:
  verdict: abort
  reason: a did not stay available, and the soak overran by the deadline of 30m0s
---
name: a canary that takes its node down is not excused
hook: judge
request:
  now: 2026-01-01T12:30:00Z
  state: {waiting: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true, nodeNotReady: true}
response:
  verdict: abort
  reason: a was not available within the deadline of 30m0s (its node is not ready)
---
name: a deadline of 0 is none
hook: judge
request:
  settings: {deadline: 0}
  now: 2026-01-01T23:00:00Z
  state: {waiting: 2026-01-01T12:00:00Z}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: a lost node aborts at once, however many others are well
hook: judge
request:
  workload: {kind: DaemonSet}
  state: {step: 3}
  total: 4
  items:
  - {name: d, node: d, candidate: true, ready: true, available: true}
  - {name: a, node: a, updated: true, ready: true, available: true}
  - {name: b, node: b, updated: true, ready: true, available: true}
  - {name: c, node: c, updated: true, nodeNotReady: true, nodeLost: true}
response:
  verdict: abort
  reason: node c stopped being ready soon after it got the new revision
---
name: a lost node aborts without a deadline, and after its pod and Node are gone
hook: judge
request:
  workload: {kind: ExtendedDaemonSet}
  settings: {deadline: 0}
  total: 3
  items:
  - {name: a, node: a, candidate: true, ready: true, available: true}
  - {name: c, nodeLost: true}
  - {name: b, nodeLost: true}
response:
  verdict: abort
  reason: node b stopped being ready soon after it got the new revision
