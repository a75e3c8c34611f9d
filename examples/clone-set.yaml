# A stateless service that never has fewer than 12 pods available. A release
# starts with one canary, and the pods with the least work go first, both in a
# rollout and in a scale-down.
apiVersion: apps.tack.dev/v1alpha1
kind: CloneSet
metadata:
  name: web
spec:
  replicas: 12
  selector:
    matchLabels: {app: web}

  # The chart installs both plugins.
  plugins:
  - name: waves
    settings: {steps: [1, "25%"], soak: 5m}
  # It reads each pod's annotation apps.tack.dev/busy, such as "3" for three
  # jobs. Set maxWait to wait for a pod that says "0".
  - name: least-busy

  updateStrategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0

  # A pod on a draining node gets a successor before it goes.
  disruptionPolicy: {drains: Govern}

  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: example.com/web:v1
