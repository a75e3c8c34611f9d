name: a blocked share runs on demand
hook: allocate
request:
  replicas: 10
  mode: adaptive
  subsets:
  - {name: on-demand, min: 5, size: 5, ready: 5}
  - {name: spot, min: 2, max: 2, size: 5, ready: 2, blocked: true}
response:
  sizes: {on-demand: 8, spot: 2}
  reason: "2 on spot and 8 on demand, for a share of 50%; blocked: spot"
---
name: another spot subset takes a blocked share first
hook: allocate
request:
  replicas: 12
  mode: adaptive
  subsets:
  - {name: on-demand, min: 6, size: 6, ready: 6}
  - {name: spot-a, max: 0, size: 3, blocked: true}
  - {name: spot-b, min: 3, size: 3, ready: 3}
response:
  sizes: {on-demand: 6, spot-a: 0, spot-b: 6}
---
name: an adaptive scale-down restores the share
hook: allocate
request:
  replicas: 6
  mode: adaptive
  subsets:
  - {name: on-demand, min: 8, size: 8, ready: 8}
  - {name: spot, min: 4, size: 4, ready: 4}
response:
  sizes: {on-demand: 3, spot: 3}
---
name: reserved pods keep their place while others stand in
hook: allocate
request:
  replicas: 10
  mode: reserve
  subsets:
  - {name: on-demand, size: 5, ready: 5}
  - {name: spot, size: 5, ready: 2, reserved: 3, blocked: true}
response:
  sizes: {on-demand: 8, spot: 5}
---
name: a scale-down keeps a blocked subset's starting pods that fit nowhere else
hook: allocate
request:
  replicas: 9
  mode: adaptive
  subsets:
  - {name: on-demand, max: 5, size: 5, ready: 5}
  - {name: spot, max: 5, size: 7, ready: 2, blocked: true}
response:
  sizes: {on-demand: 5, spot: 4}
