name: no signals
hook: judge
request:
  settings: {}
error: 'signals is empty'
---
name: no bound
hook: judge
request:
  settings: {signals: {errors: {}}}
error: 'signal "errors" has no bound; give it a min, a max or both'
---
name: bounds the wrong way round
hook: judge
request:
  settings: {signals: {errors: {min: 2, max: 1}}}
error: 'signal "errors" has a min of 2, above its max of 1; swap them'
---
name: a negative canary
hook: judge
request:
  settings: {signals: {errors: {max: 0.01}}, canary: -1}
  total: 2
error: 'canary is -1; it must be 0 or more'
---
name: ratios the wrong way round
hook: judge
request:
  settings: {signals: {lag: {minRatio: 2, maxRatio: 1}}}
error: 'signal "lag" has a minRatio of 2, above its maxRatio of 1; swap them'
---
name: a negative ratio
hook: judge
request:
  settings: {signals: {lag: {maxRatio: -1}}}
error: 'signal "lag" has a negative ratio or tolerance'
---
name: a tolerance alone
hook: judge
request:
  settings: {signals: {lag: {max: 1, tolerance: 1}}}
error: 'signal "lag" has a tolerance but no minRatio or maxRatio'
