name: the lowest annotation goes first
hook: select
request:
  purpose: remove
  budget: 2
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "10"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2.5"}}
response:
  names: [b, c, a]
---
name: equal loads keep the order of the request
hook: select
request:
  budget: 1
  items:
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "true"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "false"}}
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
response:
  names: [b, a, c]
---
name: an unknown load goes last
hook: select
request:
  purpose: remove
  budget: 1
  items:
  - {name: a, candidate: true, ready: true}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "many"}}
  - {name: c, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "NaN"}}
  - {name: d, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "-Inf"}}
  - {name: e, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "99"}}
response:
  names: [e, a, b, c, d]
---
name: a pod that is not ready goes first
hook: select
request:
  purpose: remove
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "0"}}
  - {name: b, candidate: true, annotations: {apps.tack.dev/busy: "9"}}
  - {name: c, ready: true, annotations: {apps.tack.dev/busy: "0"}}
response:
  names: [b, a]
---
name: the signal busy replaces the annotation
hook: select
request:
  purpose: remove
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, signals: {busy: {error: connection refused}}}
  - {name: b, candidate: true, ready: true, signals: {busy: {value: 3}}, annotations: {apps.tack.dev/busy: "0"}}
  - {name: c, candidate: true, ready: true, signals: {busy: {value: 1}}}
response:
  names: [c, b, a]
---
name: another signal
hook: select
request:
  settings: {signal: jobs}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, signals: {jobs: {value: 2}}}
  - {name: b, candidate: true, ready: true, signals: {jobs: {value: 1}}}
response:
  names: [b, a]
---
name: another annotation, which also outranks the signal
hook: select
request:
  settings: {annotation: example.com/jobs}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, signals: {busy: {value: 0}}, annotations: {example.com/jobs: "2"}}
  - {name: b, candidate: true, ready: true, signals: {busy: {value: 5}}, annotations: {example.com/jobs: "1"}}
response:
  names: [b, a]
---
name: status says so if no pod has a load
hook: select
request:
  budget: 1
  items:
  - {name: a, candidate: true, ready: true}
  - {name: b, candidate: true, ready: true}
response:
  names: [a, b]
  reason: "no pod's load is known: a has no number in the annotation apps.tack.dev/busy"
---
name: a pod whose hook has begun keeps its place
hook: select
request:
  purpose: remove
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "1"}}
  - {name: b, candidate: true, ready: true, annotations: {apps.tack.dev/busy: "2"}, labels: {lifecycle.apps.kruise.io/state: PreparingDelete}}
response:
  names: [b, a]
