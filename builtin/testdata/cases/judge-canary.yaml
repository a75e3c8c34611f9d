name: a canary runs for its duration
hook: judge
request:
  now: 2030-01-01T12:10:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, seconds: 600, firstPod: "2030-01-01T12:00:00Z"}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, available: true}
response:
  verdict: proceed
  target: 1
  reason: the canary runs until 2030-01-01T12:10:00Z
  requeueAfterSeconds: 1
---
name: and is then promoted
hook: judge
request:
  now: 2030-01-01T12:10:01Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, seconds: 600, firstPod: "2030-01-01T12:00:00Z"}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, available: true}
response:
  verdict: proceed
---
name: but not while its pod is unready
hook: judge
request:
  now: 2030-01-01T13:00:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, seconds: 600, firstPod: "2030-01-01T12:00:00Z"}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true}
response:
  verdict: proceed
  target: 1
  reason: 0 of 1 canary pods are ready
---
name: a restart puts promotion off
hook: judge
request:
  now: 2030-01-01T12:11:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, seconds: 600, firstPod: "2030-01-01T12:00:00Z", noRestartsSeconds: 300, lastRestart: "2030-01-01T12:08:00Z"}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, available: true}
response:
  verdict: proceed
  target: 1
  reason: the canary runs until 2030-01-01T12:13:00Z
  requeueAfterSeconds: 121
---
name: two restarts are allowed, and requested ones do not count
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, restarts: 6, requestedRestarts: 4}
response:
  verdict: proceed
  target: 1
  reason: the canary will not continue until you promote it
---
name: a third pauses
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, restarts: 3, terminationReason: OOMKilled}
response:
  verdict: pause
  reason: "OOMKilled: the canary pod on node n1 has restarted too often; maxRestarts is 2"
---
name: unless a user has resumed
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z, resumedAt: 2030-01-01T12:00:30Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, restarts: 5}
response:
  verdict: proceed
  target: 1
  reason: the canary will not continue until you promote it
---
name: a sixth fails even a validated canary
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}, validated: true}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, restarts: 6}
response:
  verdict: abort
  reason: "Unknown: the canary pod on node n1 has restarted too often; maxRestarts is 5"
---
name: validation outranks a pause
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}, validated: true}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, restarts: 3}
response:
  verdict: proceed
---
name: a user pauses
hook: judge
request:
  now: 2030-01-01T12:01:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}, pause: Lunch}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true}
response:
  verdict: pause
  reason: "Lunch: the canary was paused on request"
---
name: a pod that cannot start pauses
hook: judge
request:
  now: 2030-01-01T12:00:01Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxRestarts: 2}, autoFail: {maxRestarts: 5}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, waitingReason: ErrImagePull}
response:
  verdict: pause
  reason: "ErrImagePull: the canary pod on node n1 cannot start"
---
name: a slow start is given its time
hook: judge
request:
  now: 2030-01-01T12:00:30Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxSlowStartSeconds: 60}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, waitingReason: ErrImagePull, started: 2030-01-01T12:00:00Z}
response:
  verdict: proceed
  target: 1
  reason: the canary will not continue until you promote it
  requeueAfterSeconds: 31
---
name: and no more
hook: judge
request:
  now: 2030-01-01T12:01:01Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoPause: {maxSlowStartSeconds: 60}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, waitingReason: ContainerCreating, started: 2030-01-01T12:00:00Z}
response:
  verdict: pause
  reason: "SlowStartTimeoutExceeded: the canary pod on node n1 has not started within 1m0s"
---
name: restarts that go on for too long fail
hook: judge
request:
  now: 2030-01-01T12:05:00Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, autoFail: {maxRestartsSeconds: 120}, firstRestart: "2030-01-01T12:01:00Z", lastRestart: "2030-01-01T12:04:00Z"}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true}
response:
  verdict: abort
  reason: "RestartsTimeoutExceeded: the canary kept restarting for more than 2m0s"
---
name: the timeout runs from the start of the rollout
hook: judge
request:
  now: 2030-01-01T12:10:01Z
  workload: {kind: ExtendedDaemonSet, rolloutStarted: 2030-01-01T12:00:00Z}
  settings: {replicas: 1, manual: true, autoFail: {timeoutSeconds: 600}}
  total: 2
  items:
  - {name: n2, available: true, restarts: 9}
  - {name: n1, canary: true, updated: true, available: true}
response:
  verdict: abort
  reason: "TimeoutExceeded: the canary was not promoted within 10m0s"
