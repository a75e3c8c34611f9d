apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata: {name: sts-claims-git}
spec:
  replicas: 3
  serviceName: sts-claims-git
  selector:
    matchLabels: {app: sts-claims-git}
  template:
    metadata:
      labels: {app: sts-claims-git}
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
        - {name: data, mountPath: /data}
      - {name: side, image: 'side:1'}
      volumes:
      - name: conf
        configMap: {name: conf}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      storageClassName: sim
      resources:
        requests: {storage: 1Gi}
