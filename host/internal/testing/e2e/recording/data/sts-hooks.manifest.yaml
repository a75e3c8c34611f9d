apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: sts-hooks-git}
spec:
  replicas: 3
  serviceName: sts-hooks-git
  selector:
    matchLabels: {app: sts-hooks-git}
  template:
    metadata:
      labels: {app: sts-hooks-git, hook/update: 'true', hook/delete: 'true'}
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
  lifecycle:
    preNormal:
      labelsHandler: {hook/normal: 'true'}
    inPlaceUpdate:
      labelsHandler: {hook/update: 'true'}
      markPodNotReady: true
    preDelete:
      labelsHandler: {hook/delete: 'true'}
      markPodNotReady: true
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      podUpdatePolicy: InPlaceIfPossible
      inPlaceUpdateStrategy: {gracePeriodSeconds: 1}
