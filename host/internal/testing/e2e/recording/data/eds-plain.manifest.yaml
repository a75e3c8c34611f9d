apiVersion: datadoghq.com/v1alpha1
kind: ExtendedDaemonSet
metadata: {name: eds-plain-git}
spec:
  template:
    metadata:
      labels: {app: eds-plain-git}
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
    rollingUpdate: {slowStartAdditiveIncrease: 5}
