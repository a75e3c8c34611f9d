# A native DaemonSet whose updates Tack makes, by default on 10% of the nodes at a time.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: network
  annotations:
    apps.openyurt.io/update-strategy: AdvancedRollingUpdate
spec:
  updateStrategy: {type: OnDelete}
  minReadySeconds: 3
  selector:
    matchLabels: {app: network}
  template:
    metadata:
      labels: {app: network}
    spec:
      containers:
      - name: network
        image: example.com/network:v1
