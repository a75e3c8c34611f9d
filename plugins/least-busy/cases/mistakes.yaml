name: two sources
hook: select
request:
  settings: {signal: jobs, annotation: jobs}
error: 'remove one of them'
---
name: a selector for a key
hook: select
request:
  settings: {annotation: busy=true}
error: 'give only the key'
---
name: a wait without a unit
hook: select
request:
  settings: {maxWait: 30}
error: 'expected a duration'
---
name: a signal that the Plugin lacks
hook: select
request:
  settings: {signal: jobs}
  budget: 1
  items:
  - {name: a, candidate: true, ready: true, signals: {busy: {value: 0}}}
error: 'the Plugin has no signal "jobs" for each pod'
