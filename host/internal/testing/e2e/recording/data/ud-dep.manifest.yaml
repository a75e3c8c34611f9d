apiVersion: apps.kruise.io/v1alpha1
kind: UnitedDeployment
metadata: {name: ud-dep-git}
spec:
  replicas: 4
  selector:
    matchLabels: {app: ud-dep-git}
  template:
    deploymentTemplate:
      metadata:
        labels: {app: ud-dep-git}
      spec:
        selector:
          matchLabels: {app: ud-dep-git}
        template:
          metadata:
            labels: {app: ud-dep-git}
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
  topology:
    subsets:
    - name: a
      nodeSelectorTerm:
        matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-a]
      patch:
        metadata:
          labels: {tier: gold}
        spec:
          containers:
          - name: app
            env:
            - {name: ZONE, value: a}
            resources:
              limits: {cpu: '2'}
    - name: b
      nodeSelectorTerm:
        matchExpressions:
        - key: topology.kubernetes.io/zone
          operator: In
          values: [zone-b]
      tolerations:
      - {key: spot, operator: Exists}
