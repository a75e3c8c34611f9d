# "default" is the size that Tack itself would choose.
name: the first subset gets its share
hook: allocate
request:
  replicas: 8
  subsets:
  - {name: a, default: 4}
  - {name: b, default: 4}
response:
  sizes: {a: 6, b: 2}
  reason: a has 6 of 8
---
name: an exact size outranks the share
hook: allocate
request:
  settings: {percent: 100}
  replicas: 9
  subsets:
  - {name: a, default: 3}
  - {name: b, default: 3}
  - {name: c, default: 3, exact: 3}
response:
  sizes: {a: 6, b: 0, c: 3}
---
name: a share over 100 is refused
hook: allocate
request:
  settings: {percent: 101}
error: percent is 101; it must be from 0 to 100
