apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: ud-dep-git}
spec:
  replicas: 4
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: ud-dep-git}
  template:
    deploymentTemplate:
      metadata:
        creationTimestamp: null
        labels: {app: ud-dep-git}
      spec:
        selector:
          matchLabels: {app: ud-dep-git}
        strategy: {}
        template:
          metadata:
            annotations: {team: x}
            creationTimestamp: null
            labels: {app: ud-dep-git}
          spec:
            containers:
            - env:
              - name: POD
                valueFrom:
                  fieldRef: {fieldPath: metadata.name}
              image: app:1
              name: app
              ports:
              - {containerPort: 80, name: http}
              readinessProbe:
                httpGet: {port: http}
              resources:
                requests: {cpu: 100m, memory: 64Mi}
              volumeMounts:
              - {mountPath: /conf, name: conf}
            - image: side:1
              name: side
              resources: {}
            initContainers:
            - image: init:1
              name: init
              resources: {}
            volumes:
            - configMap: {name: conf}
              name: conf
  topology:
    scheduleStrategy: {}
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
          - env:
            - {name: ZONE, value: a}
            name: app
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
  updateStrategy:
    manualUpdate: {}
    type: Manual
status:
  conditions:
  - {lastTransitionTime: '2026-12-30T02:42:13Z', message: updated to revision ud-dep-git-7cc6f559f9, reason: UnitedDeploymentRevisionUpdated,
    status: 'True', type: UnitedDeploymentUpdated}
  - {lastTransitionTime: '2026-12-30T02:42:13Z', status: 'True', type: SubsetProvisioned}
  - {lastTransitionTime: '2026-12-30T02:42:13Z', status: 'True', type: SubsetUpdated}
  currentRevision: ud-dep-git-7cc6f559f9
  labelSelector: app=ud-dep-git
  observedGeneration: 1
  readyReplicas: 4
  replicas: 4
  subsetStatuses:
  - {name: a, readyReplicas: 2, replicas: 2}
  - {name: b, readyReplicas: 2, replicas: 2}
  updatedReadyReplicas: 4
  updatedReplicas: 4
  updatedRevision: ud-dep-git-7cc6f559f9
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-dep-git-7cc6f559f9
  labels: {app: ud-dep-git, controller.kubernetes.io/hash: 7cc6f559f9}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-dep-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      deploymentTemplate:
        metadata:
          creationTimestamp: null
          labels: {app: ud-dep-git}
        spec:
          selector:
            matchLabels: {app: ud-dep-git}
          strategy: {}
          template:
            metadata:
              annotations: {team: x}
              creationTimestamp: null
              labels: {app: ud-dep-git}
            spec:
              containers:
              - env:
                - name: POD
                  valueFrom:
                    fieldRef: {fieldPath: metadata.name}
                image: app:1
                name: app
                ports:
                - {containerPort: 80, name: http}
                readinessProbe:
                  httpGet: {port: http}
                resources:
                  requests: {cpu: 100m, memory: 64Mi}
                volumeMounts:
                - {mountPath: /conf, name: conf}
              - image: side:1
                name: side
                resources: {}
              initContainers:
              - image: init:1
                name: init
                resources: {}
              volumes:
              - configMap: {name: conf}
                name: conf
revision: 1
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ud-dep-git-a-tfrf5
  generateName: ud-dep-git-a-
  labels: {app: ud-dep-git, apps.kruise.io/controller-revision-hash: ud-dep-git-7cc6f559f9, apps.kruise.io/subset-name: a}
  annotations: {apps.kruise.io/subset-patch: '{"metadata":{"labels":{"tier":"gold"}},"spec":{"containers":[{"env":[{"name":"ZONE","value":"a"}],"name":"app","resources":{"limits":{"cpu":"2"}}}]}}',
    deployment.kubernetes.io/revision: '1'}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-dep-git, controller: true, blockOwnerDeletion: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ud-dep-git, apps.kruise.io/subset-name: a}
  template:
    metadata:
      labels: {app: ud-dep-git, apps.kruise.io/controller-revision-hash: ud-dep-git-7cc6f559f9, apps.kruise.io/subset-name: a,
        tier: gold}
      annotations: {team: x}
    spec:
      volumes:
      - name: conf
        configMap: {name: conf, defaultMode: 420}
      initContainers:
      - name: init
        image: init:1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      containers:
      - name: app
        image: app:1
        ports:
        - {name: http, containerPort: 80, protocol: TCP}
        env:
        - {name: ZONE, value: a}
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        resources:
          limits: {cpu: '2'}
          requests: {cpu: 100m, memory: 64Mi}
        volumeMounts:
        - {name: conf, mountPath: /conf}
        readinessProbe:
          httpGet: {path: /, port: http, scheme: HTTP}
          timeoutSeconds: 1
          periodSeconds: 10
          successThreshold: 1
          failureThreshold: 3
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      - name: side
        image: side:1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [zone-a]
      schedulerName: default-scheduler
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ud-dep-git-b-9bln6
  generateName: ud-dep-git-b-
  labels: {app: ud-dep-git, apps.kruise.io/controller-revision-hash: ud-dep-git-7cc6f559f9, apps.kruise.io/subset-name: b}
  annotations: {apps.kruise.io/subset-patch: '', deployment.kubernetes.io/revision: '1'}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-dep-git, controller: true, blockOwnerDeletion: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ud-dep-git, apps.kruise.io/subset-name: b}
  template:
    metadata:
      labels: {app: ud-dep-git, apps.kruise.io/controller-revision-hash: ud-dep-git-7cc6f559f9, apps.kruise.io/subset-name: b}
      annotations: {team: x}
    spec:
      volumes:
      - name: conf
        configMap: {name: conf, defaultMode: 420}
      initContainers:
      - name: init
        image: init:1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      containers:
      - name: app
        image: app:1
        ports:
        - {name: http, containerPort: 80, protocol: TCP}
        env:
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        volumeMounts:
        - {name: conf, mountPath: /conf}
        readinessProbe:
          httpGet: {path: /, port: http, scheme: HTTP}
          timeoutSeconds: 1
          periodSeconds: 10
          successThreshold: 1
          failureThreshold: 3
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      - name: side
        image: side:1
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: IfNotPresent
      restartPolicy: Always
      terminationGracePeriodSeconds: 30
      dnsPolicy: ClusterFirst
      securityContext: {}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [zone-b]
      schedulerName: default-scheduler
      tolerations:
      - {key: spot, operator: Exists}
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 25%, maxSurge: 25%}
  revisionHistoryLimit: 10
  progressDeadlineSeconds: 600
