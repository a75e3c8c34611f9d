name: one subset of twelve pods is no canary
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [1, "25%"]}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: hold
  state: {step: 0}
  reason: >-
    steps count subsets, not pods, so the first step (1) would update all 12 pods at once;
    spread the pods over more subsets, or set steps to ["100%"] if that is what you want
---
name: nor is it under the default steps
hook: judge
request:
  workload: {kind: UnitedDeployment}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: hold
  state: {step: 0}
---
name: nor under a percentage
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: ["25%"]}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: hold
  state: {step: 0}
  reason: >-
    steps count subsets, not pods, so the first step (25%) would update all 12 pods at once;
    spread the pods over more subsets, or set steps to ["100%"] if that is what you want
---
name: nor beside subsets with no pods
hook: judge
request:
  workload: {kind: UnitedDeployment}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
  - {name: b, candidate: true, ready: true, available: true}
  - {name: c, updated: true, ready: true, available: true}
response:
  verdict: hold
  state: {step: 0}
---
name: a count of pods that covers every subset holds
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [2]}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 6}
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
response:
  verdict: hold
  state: {step: 0}
  reason: >-
    steps count subsets, not pods, so the first step (2) would update all 12 pods at once;
    make it less than the 2 subsets that have pods, or set steps to ["100%"] if that is what you want
---
name: a first step of 100% is meant
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: ["100%"]}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: so is a count that covers every pod
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [12]}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: a workload of one pod can have no smaller canary
hook: judge
request:
  workload: {kind: UnitedDeployment}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 1}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: a later step may take the rest
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [1, 2]}
  state: {step: 1}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
  - {name: a, updated: true, ready: true, available: true, replicas: 6}
response:
  verdict: proceed
  target: 2
  state: {step: 1}
---
name: once every subset is taken, a hold would protect nothing
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {deadline: 0}
  total: 1
  items:
  - {name: a, terminating: true, replicas: 12}
response:
  verdict: proceed
  target: 1
  state: {step: 0}
---
name: a percentage is of the subsets that have pods
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: ["50%"]}
  total: 4
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 6}
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
  - {name: c, candidate: true, ready: true, available: true}
  - {name: d, candidate: true, ready: true, available: true}
response:
  verdict: proceed
  target: 1
  reason: "step 1 of 1 (1 of 2): updating"
  state: {step: 0}
---
name: a subset with no pods is not waited for
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [1]}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 6}
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
  - {name: c, updated: true}
response:
  verdict: proceed
  target: 2
  reason: "step 1 of 1 (1 of 2): updating"
  state: {step: 0}
---
name: with no pods at all, no step passes
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {soak: 0}
  total: 2
  items:
  - {name: a, updated: true, ready: true, available: true}
  - {name: b, updated: true, ready: true, available: true}
response:
  verdict: proceed
  target: 0
  reason: no subset has pods to try the revision on
  state: {step: 0}
---
name: a soak ends when the pods go
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {steps: [1], soak: 10m}
  now: 2026-01-01T13:00:00Z
  state: {step: 0, reached: 2026-01-01T12:00:00Z, soak: {since: 2026-01-01T12:00:00Z, members: 1}}
  total: 2
  items:
  - {name: b, candidate: true, ready: true, available: true}
  - {name: a, updated: true, ready: true, available: true}
response:
  verdict: proceed
  target: 0
  state: {step: 0}
