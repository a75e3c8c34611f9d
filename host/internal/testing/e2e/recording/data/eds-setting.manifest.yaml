apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: eds-setting-git}
spec:
  template:
    metadata:
      labels: {app: eds-setting-git}
      annotations: {team: x}
    spec:
      initContainers:
      - {name: init, image: 'init:1'}
      containers:
      - name: app
        image: app:1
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
  strategy:
    reconcileFrequency: 2s
    rollingUpdate: {slowStartAdditiveIncrease: 5}
---
apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonsetSetting
metadata: {name: big}
spec:
  reference: {kind: ExtendedDaemonset, name: eds-setting-git}
  nodeSelector:
    matchExpressions:
    - key: topology.kubernetes.io/zone
      operator: In
      values: [zone-a, zone-b]
  containers:
  - name: app
    resources:
      requests: {cpu: '1', memory: 1Gi}
