# Only the fields of Tack's kinds that no native kind has.
apiVersion: apps.tack.dev/v1alpha1
kind: Plugin
metadata: {name: judge}
---
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {size: big}}
  plugins: [{name: judge}, {name: waves}]
---
apiVersion: apps.tack.dev/v1alpha1
kind: ExtendedDaemonsetSetting
metadata: {name: big}
spec:
  reference: {kind: ExtendedDaemonSet, name: agent}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: east}
---
apiVersion: apps.tack.dev/v1alpha1
kind: UnitedDeployment
metadata: {name: web}
spec:
  template:
    deploymentTemplate:
      spec: {template: {spec: {volumes: [{image: {reference: "model:v1"}}]}}}
  topology:
    subsets: [{patch: {spec: {serviceAccountName: east}}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db-a, labels: {app: db}}
---
apiVersion: apps.tack.dev/v1alpha1
kind: RolloutGroup
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  plugins: [{name: judge}]
