name: steps count the pods of all changed sets
hook: judge
request:
  workload: {kind: RolloutGroup}
  omitted: 4
  settings: {steps: ["50%"]}
  total: 4
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: a-1, candidate: true, ready: true, available: true, group: a, ordinal: 1}
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: b-1, candidate: true, ready: true, available: true, group: b, ordinal: 1}
response:
  verdict: proceed
  target: 2
  state: {step: 0}
---
name: a member without a pod is awaited
hook: judge
request:
  workload: {kind: RolloutGroup}
  now: 2026-01-01T12:00:00Z
  settings: {steps: [1]}
  total: 2
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0}
  - {name: a-0, group: a, ordinal: 0, terminating: true}
response:
  verdict: proceed
  target: 1
  reason: 'step 1 of 1 (1 of 2): waiting for a-0 to be available'
  requeueAfterSeconds: 1800
  state: {step: 0, waiting: 2026-01-01T12:00:00Z}
---
name: a crash in any set aborts
hook: judge
request:
  workload: {kind: RolloutGroup}
  total: 2
  items:
  - {name: a-0, candidate: true, ready: true, available: true, group: a, ordinal: 0}
  - {name: b-0, updated: true, group: b, ordinal: 0, restarts: 3}
response:
  verdict: abort
