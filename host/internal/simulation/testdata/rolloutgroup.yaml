apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata: {name: store}
spec:
  selector: {matchLabels: {app: store}}
  maxUnavailable: 1
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store-a, namespace: prod, labels: {app: store}}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: store, zone: a}}
  template:
    metadata: {labels: {app: store, zone: a}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a}
      containers: [{name: store, image: "store:v1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store-b, namespace: prod, labels: {app: store}}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: store, zone: b}}
  template:
    metadata: {labels: {app: store, zone: b}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-b}
      containers: [{name: store, image: "store:v1"}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: store-c, namespace: prod, labels: {app: store}}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector: {matchLabels: {app: store, zone: c}}
  template:
    metadata: {labels: {app: store, zone: c}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-c}
      containers: [{name: store, image: "store:v1"}]
