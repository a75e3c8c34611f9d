name: followers go youngest first, without the leader
hook: select
request:
  budget: 3
  items:
  - {name: a, candidate: true, ready: true, available: true, created: 2026-01-01T10:00:00Z}
  - {name: b, candidate: true, ready: true, available: true, created: 2026-01-01T12:00:00Z, labels: {role: primary}}
  - {name: c, candidate: true, ready: true, available: true, created: 2026-01-01T11:00:00Z}
response:
  names: [c, a]
  reason: followers first; last is b
  state: {seen: true}
---
name: a follower that is down goes before a younger one
hook: select
request:
  budget: 0
  items:
  - {name: a, candidate: true, ready: true, available: true, created: 2026-01-01T12:00:00Z}
  - {name: b, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: c, candidate: true, created: 2026-01-01T10:00:00Z}
response:
  names: [c, a]
  state: {seen: true}
---
name: the leader waits for a follower to be available
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, updated: true, ready: true}
response:
  names: []
  reason: waiting for b to be available; last is a
  state: {seen: true}
---
name: the leader waits for a follower that has no pod
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b}
response:
  names: []
  state: {seen: true}
---
name: the leader waits for a follower that was released
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, terminating: true, ready: true, available: true}
response:
  names: []
  state: {seen: true}
---
name: the leader goes when the rest are done
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, updated: true, ready: true, available: true}
response:
  names: [a]
  reason: the followers are done; now the leader a
  state: {seen: true}
---
name: the leader does not wait for a follower that is not due
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, ready: true, available: true, created: 2026-01-01T10:00:00Z}
response:
  names: [a]
  state: {seen: true}
---
name: several leaders go one at a time
hook: select
request:
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: c, updated: true, ready: true, available: true}
response:
  names: [a]
  state: {seen: true}
---
name: the label is a setting
hook: select
request:
  settings: {label: redis-role, values: [rw]}
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {redis-role: rw}}
  - {name: b, candidate: true, ready: true, available: true, labels: {role: primary}}
response:
  names: [b]
  state: {seen: true}
---
name: with a label that no member has had, only those that are down go
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {spilo-role: master}}
  - {name: b, candidate: true, ready: true, available: true}
  - {name: c, candidate: true}
response:
  names: [c]
  reason: >-
    no ready member is updated, as no member has the label role with a value of ["leader" "primary" "master"];
    correct the settings label and values, or take this plugin off the list
---
name: without a leader no ready member becomes a canary
hook: select
request:
  purpose: canary
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: []
---
name: a rollback needs no leader
hook: select
request:
  workload: {rollback: true}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, updated: true, ready: true, available: true}
response:
  names: [a]
  state: {}
---
name: a lone member needs no leader
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true}
response:
  names: [a]
  reason: 'no member has the label role with a value of ["leader" "primary" "master"]'
  state: {}
---
name: the leader's node is the last choice for a canary
hook: select
request:
  purpose: canary
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, labels: {role: primary}}
  - {name: b, candidate: true, ready: true, available: true}
response:
  names: [b, a]
---
name: on a UnitedDeployment it says that the pods' labels are not read
hook: select
request:
  workload: {kind: UnitedDeployment}
  settings: {values: [primary]}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, available: true, replicas: 3}
response:
  names: [a]
  reason: >-
    no subset's workload has the label role with a value of ["primary"];
    this plugin orders subsets here, and does not see the labels of their pods
  state: {}
