name: one subset of twelve pods is no canary
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 1}
  signals: {errors: {value: 0}}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
  - {name: b, candidate: true, ready: true, available: true}
response:
  verdict: hold
  reason: >-
    canary counts subsets, not pods, so a canary of 1 would update all 12 pods whatever the signals say;
    lower it, or spread the pods over more subsets
---
name: a canary that covers every pod is meant
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 12}
  signals: {errors: {value: 0}}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 12}
response:
  verdict: proceed
  target: 1
---
name: a workload of one pod can have no smaller canary
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 1}
  signals: {errors: {value: 0}}
  total: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 1}
response:
  verdict: proceed
  target: 1
---
name: once every subset is taken, the signals decide
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 1}
  signals: {errors: {value: 0}}
  total: 1
  items:
  - {name: a, updated: true, ready: true, available: true, replicas: 12}
response:
  verdict: proceed
---
name: good data from a subset with no pods passes no canary
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 1}
  signals: {errors: {value: 0}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 6}
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
  - {name: c, updated: true, ready: true, available: true}
response:
  verdict: proceed
  target: 2
---
name: nor is that subset blamed for bad data
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 1}
  signals: {errors: {value: 0.2}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 6}
  - {name: b, candidate: true, ready: true, available: true, replicas: 6}
  - {name: c, updated: true, ready: true, available: true}
response:
  verdict: proceed
  target: 2
---
name: with no pods at all, nothing passes
hook: judge
request:
  workload: {kind: UnitedDeployment}
  settings: {signals: {errors: {max: 0.01}}, canary: 0}
  signals: {errors: {value: 0}}
  total: 1
  items:
  - {name: a, updated: true, ready: true, available: true}
response:
  verdict: proceed
  target: 0
  reason: no subset has pods to try the revision on
