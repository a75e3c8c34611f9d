name: a signal for each pod needs a canary
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
response:
  verdict: proceed
  target: 1
  reason: starting with a canary of 1
---
name: the canary is not judged while it starts
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, updated: true,
     signals: {lag: {value: 99}}}
response:
  verdict: proceed
  target: 1
---
name: a mean on the limit proceeds
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 4
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {lag: {value: 3}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 2}}}
  - {name: d, updated: true, ready: true, available: true,
     signals: {lag: {value: 4}}}
response:
  verdict: proceed
  reason: every signal is within bounds
---
name: a mean above the limit aborts
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {lag: {value: 3}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 3.5}}}
response:
  verdict: abort
  reason: lag is 3.5 on the updated pods and 2 on the stable ones, above its maxRatio of 1.5
---
name: a mean below the limit holds until it has lasted
hook: judge
request:
  now: 2026-01-01T12:00:00Z
  settings: {signals: {lag: {minRatio: 0.9}}, for: 1m}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 100}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 80}}}
response:
  verdict: hold
  reason: lag is below its minRatio of 0.9; aborting at 2026-01-01T12:01:00Z unless it recovers
  requeueAfterSeconds: 60
  state: {lag: 2026-01-01T12:00:00Z}
---
name: equal values are equal however many pods have them
hook: judge
request:
  settings: {signals: {lag: {minRatio: 1, maxRatio: 1}}}
  total: 4
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 0.1}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 0.1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 0.1}}}
  - {name: d, updated: true, ready: true, available: true,
     signals: {lag: {value: 0.1}}}
response:
  verdict: proceed
---
name: a tolerance allows for stable pods at zero
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5, tolerance: 0.5}}}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 0}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 0.5}}}
response:
  verdict: proceed
---
name: a void sample of an updated pod holds
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {error: void}}}
response:
  verdict: hold
  reason: 'no data for lag: c: void'
---
name: a void sample of a stable pod holds, and does not abort
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {lag: {error: void}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 9}}}
response:
  verdict: hold
  reason: 'no data for lag: b: void'
---
name: void samples do not turn a running breach into an abort
hook: judge
request:
  now: 2026-01-01T12:00:00Z
  state: {lag: 2026-01-01T11:59:00Z}
  settings: {signals: {lag: {maxRatio: 1.5}}, for: 30s}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {error: void}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {error: void}}}
response:
  verdict: hold
  state: {lag: 2026-01-01T11:59:00Z}
---
name: an updated pod that is starting holds
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: c, updated: true,
     signals: {lag: {value: 1}}}
response:
  verdict: hold
  reason: 'no data for lag: c is not available'
---
name: a stable pod that is down is left out
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, candidate: true,
     signals: {lag: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
response:
  verdict: proceed
---
name: with no stable pod left there is nothing to compare
hook: judge
request:
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 2
  items:
  - {name: a, updated: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 9}}}
response:
  verdict: proceed
---
name: a max applies to each updated pod, even while another has no value
hook: judge
request:
  settings: {signals: {lag: {max: 10}}}
  total: 2
  items:
  - {name: a, updated: true, ready: true, available: true,
     signals: {lag: {error: void}}}
  - {name: b, updated: true, ready: true, available: true,
     signals: {lag: {value: 11}}}
response:
  verdict: abort
  reason: lag of b is 11, above its max of 10
---
name: a max does not apply to the stable pods
hook: judge
request:
  settings: {signals: {lag: {max: 10}}}
  total: 3
  items:
  - {name: a, candidate: true, ready: true, available: true,
     signals: {lag: {value: 99}}}
  - {name: b, candidate: true, ready: true, available: true,
     signals: {lag: {error: refused, sampledAt: 2026-01-01T12:00:00Z}}}
  - {name: c, updated: true, ready: true, available: true,
     signals: {lag: {value: 1}}}
response:
  verdict: proceed
---
name: a ratio needs a signal for each pod
hook: judge
request:
  signals: {lag: {value: 1}}
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 2
  items:
  - {name: a, candidate: true, ready: true, available: true}
  - {name: b, updated: true, ready: true, available: true}
response:
  verdict: hold
  reason: 'no data for lag: a ratio needs a value for each pod; give the signal by or http in the Plugin object'
---
name: a RolloutGroup is compared across its sets
hook: judge
request:
  workload: {kind: RolloutGroup}
  settings: {signals: {lag: {maxRatio: 1.5}}}
  total: 2
  items:
  - {name: b-0, candidate: true, ready: true, available: true, group: b, ordinal: 0,
     signals: {lag: {value: 1}}}
  - {name: a-0, updated: true, ready: true, available: true, group: a, ordinal: 0,
     signals: {lag: {value: 2}}}
response:
  verdict: abort
