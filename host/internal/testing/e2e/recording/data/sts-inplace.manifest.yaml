apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: sts-inplace-git}
spec:
  replicas: 3
  serviceName: sts-inplace-git
  selector:
    matchLabels: {app: sts-inplace-git}
  template:
    metadata:
      labels: {app: sts-inplace-git}
      annotations: {team: x}
    spec:
      initContainers:
      - {name: init, image: 'init:1'}
      containers:
      - name: app
        image: app:2
        ports:
        - {containerPort: 80, name: http}
        env:
        - name: POD
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        readinessProbe:
          httpGet: {port: http}
        volumeMounts:
        - {name: conf, mountPath: /conf}
      - {name: side, image: 'side:1'}
      volumes:
      - name: conf
        configMap: {name: conf}
      readinessGates:
      - {conditionType: InPlaceUpdateReady}
  podManagementPolicy: Parallel
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      podUpdatePolicy: InPlaceIfPossible
      inPlaceUpdateStrategy: {gracePeriodSeconds: 1}
