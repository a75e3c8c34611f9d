# Three of Kubernetes' own StatefulSets, one for each zone, and a RolloutGroup that
# updates them one zone at a time. The sets could come from anybody's Helm chart:
# all they need is the update strategy OnDelete.
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata:
  name: ingester
spec:
  # This matches the labels of the sets, not those of their pods.
  selector:
    matchLabels: {app: ingester}
  maxUnavailable: 2      # pods in each set
  maxUnavailableSets: 1

  # Install this first, with "tack plugin install".
  plugins:
  - name: zone-by-zone
    settings: {soak: 5s}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ingester-a
  labels: {app: ingester}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: ingester, zone: a}
  template:
    metadata:
      labels: {app: ingester, zone: a}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-a}
      containers:
      - name: ingester
        image: example.com/ingester:v1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ingester-b
  labels: {app: ingester}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: ingester, zone: b}
  template:
    metadata:
      labels: {app: ingester, zone: b}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-b}
      containers:
      - name: ingester
        image: example.com/ingester:v1
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ingester-c
  labels: {app: ingester}
spec:
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy: {type: OnDelete}
  selector:
    matchLabels: {app: ingester, zone: c}
  template:
    metadata:
      labels: {app: ingester, zone: c}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: zone-c}
      containers:
      - name: ingester
        image: example.com/ingester:v1
