apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: ud-adv-git}
spec:
  replicas: 4
  selector:
    matchLabels: {app: ud-adv-git}
  template:
    advancedStatefulSetTemplate:
      metadata:
        labels: {app: ud-adv-git}
      spec:
        selector:
          matchLabels: {app: ud-adv-git}
        template:
          metadata:
            labels: {app: ud-adv-git}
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
            readinessGates:
            - {conditionType: InPlaceUpdateReady}
        serviceName: ud-adv-git
        volumeClaimTemplates:
        - metadata: {name: data}
          spec:
            accessModes: [ReadWriteOnce]
            storageClassName: sim
            resources:
              requests: {storage: 1Gi}
        updateStrategy:
          type: RollingUpdate
          rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}
  topology:
    subsets:
    - name: a
      nodeSelectorTerm:
        matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-a]
    - name: b
      nodeSelectorTerm:
        matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-b]
