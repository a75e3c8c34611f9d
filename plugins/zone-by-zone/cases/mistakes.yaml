name: a label in place of a way
hook: select
request:
  settings: {by: rack}
error: 'by is "rack"; it must be nodeLabel or group'
---
name: two ways at once
hook: select
request:
  settings: {by: group, nodeLabel: rack}
error: 'nodeLabel has no effect when by is group'
---
name: a selector for a label
hook: select
request:
  settings: {nodeLabel: rack=1}
error: 'nodeLabel is "rack=1"; give only the key'
---
name: groups where there are none
hook: select
request:
  settings: {by: group}
  workload: {kind: StatefulSet}
error: 'only a RolloutGroup has groups'
---
name: a label that no node has
hook: select
request:
  settings: {nodeLabel: rakc}
  items:
  - {name: a, candidate: true, node: n1, nodeLabels: {rack: r1}}
error: "no member's node has the label rakc"
