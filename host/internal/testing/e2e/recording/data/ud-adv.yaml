apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: ud-adv-git}
spec:
  replicas: 4
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: ud-adv-git}
  template:
    advancedStatefulSetTemplate:
      metadata:
        creationTimestamp: null
        labels: {app: ud-adv-git}
      spec:
        selector:
          matchLabels: {app: ud-adv-git}
        serviceName: ud-adv-git
        template:
          metadata:
            annotations: {team: x}
            creationTimestamp: null
            labels: {app: ud-adv-git}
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
              - {mountPath: /data, name: data}
            - image: side:1
              name: side
              resources: {}
            initContainers:
            - image: init:1
              name: init
              resources: {}
            readinessGates:
            - {conditionType: InPlaceUpdateReady}
            volumes:
            - configMap: {name: conf}
              name: conf
        updateStrategy:
          rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}
          type: RollingUpdate
        volumeClaimTemplates:
        - metadata: {creationTimestamp: null, name: data}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 1Gi}
            storageClassName: sim
          status: {}
        volumeClaimUpdateStrategy: {}
  topology:
    scheduleStrategy: {}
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
  updateStrategy:
    manualUpdate: {}
    type: Manual
status:
  conditions:
  - {lastTransitionTime: '2026-12-30T02:43:10Z', message: updated to revision ud-adv-git-564bbc965d, reason: UnitedDeploymentRevisionUpdated,
    status: 'True', type: UnitedDeploymentUpdated}
  - {lastTransitionTime: '2026-12-30T02:43:11Z', status: 'True', type: SubsetProvisioned}
  - {lastTransitionTime: '2026-12-30T02:43:11Z', status: 'True', type: SubsetUpdated}
  currentRevision: ud-adv-git-564bbc965d
  labelSelector: app=ud-adv-git
  observedGeneration: 1
  readyReplicas: 4
  replicas: 4
  subsetStatuses:
  - {name: a, readyReplicas: 2, replicas: 2}
  - {name: b, readyReplicas: 2, replicas: 2}
  updatedReadyReplicas: 4
  updatedReplicas: 4
  updatedRevision: ud-adv-git-564bbc965d
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-adv-git-564bbc965d
  labels: {app: ud-adv-git, controller.kubernetes.io/hash: 564bbc965d}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-adv-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      advancedStatefulSetTemplate:
        metadata:
          creationTimestamp: null
          labels: {app: ud-adv-git}
        spec:
          selector:
            matchLabels: {app: ud-adv-git}
          serviceName: ud-adv-git
          template:
            metadata:
              annotations: {team: x}
              creationTimestamp: null
              labels: {app: ud-adv-git}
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
                - {mountPath: /data, name: data}
              - image: side:1
                name: side
                resources: {}
              initContainers:
              - image: init:1
                name: init
                resources: {}
              readinessGates:
              - {conditionType: InPlaceUpdateReady}
              volumes:
              - configMap: {name: conf}
                name: conf
          updateStrategy:
            rollingUpdate: {podUpdatePolicy: InPlaceIfPossible}
            type: RollingUpdate
          volumeClaimTemplates:
          - metadata: {creationTimestamp: null, name: data}
            spec:
              accessModes: [ReadWriteOnce]
              resources:
                requests: {storage: 1Gi}
              storageClassName: sim
            status: {}
          volumeClaimUpdateStrategy: {}
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-adv-git-a-6dkqq-5dfdb9599b
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: a,
    controller.kubernetes.io/hash: 5dfdb9599b}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: ud-adv-git-a-6dkqq, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        creationTimestamp: null
        labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: a}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: topology.kubernetes.io/zone
                  operator: In
                  values: [zone-a]
        containers:
        - env:
          - name: POD
            valueFrom:
              fieldRef: {apiVersion: v1, fieldPath: metadata.name}
          image: app:1
          imagePullPolicy: Always
          name: app
          ports:
          - {containerPort: 80, name: http, protocol: TCP}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /, port: http, scheme: HTTP}
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - {mountPath: /conf, name: conf}
          - {mountPath: /data, name: data}
        - image: side:1
          imagePullPolicy: Always
          name: side
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        initContainers:
        - image: init:1
          imagePullPolicy: IfNotPresent
          name: init
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        readinessGates:
        - {conditionType: InPlaceUpdateReady}
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - configMap: {defaultMode: 420, name: conf}
          name: conf
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-adv-git-b-g7zx6-5498558d88
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: b,
    controller.kubernetes.io/hash: 5498558d88}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: ud-adv-git-b-g7zx6, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        creationTimestamp: null
        labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: b}
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: topology.kubernetes.io/zone
                  operator: In
                  values: [zone-b]
        containers:
        - env:
          - name: POD
            valueFrom:
              fieldRef: {apiVersion: v1, fieldPath: metadata.name}
          image: app:1
          imagePullPolicy: Always
          name: app
          ports:
          - {containerPort: 80, name: http, protocol: TCP}
          readinessProbe:
            failureThreshold: 3
            httpGet: {path: /, port: http, scheme: HTTP}
            periodSeconds: 10
            successThreshold: 1
            timeoutSeconds: 1
          resources:
            requests: {cpu: 100m, memory: 64Mi}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
          volumeMounts:
          - {mountPath: /conf, name: conf}
          - {mountPath: /data, name: data}
        - image: side:1
          imagePullPolicy: Always
          name: side
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        initContainers:
        - image: init:1
          imagePullPolicy: IfNotPresent
          name: init
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        readinessGates:
        - {conditionType: InPlaceUpdateReady}
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
        volumes:
        - configMap: {defaultMode: 420, name: conf}
          name: conf
revision: 1
---
apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata:
  annotations: {apps.kruise.io/subset-patch: ''}
  generateName: ud-adv-git-a-
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: a}
  name: ud-adv-git-a-6dkqq
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, blockOwnerDeletion: true, controller: true, kind: UnitedDeployment, name: ud-adv-git}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: OrderedReady
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: ud-adv-git, apps.kruise.io/subset-name: a}
  serviceName: ud-adv-git
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: a}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [zone-a]
      containers:
      - env:
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        image: app:1
        imagePullPolicy: Always
        name: app
        ports:
        - {containerPort: 80, name: http, protocol: TCP}
        readinessProbe:
          failureThreshold: 3
          httpGet: {path: /, port: http, scheme: HTTP}
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - {mountPath: /conf, name: conf}
        - {mountPath: /data, name: data}
      - image: side:1
        imagePullPolicy: Always
        name: side
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - image: init:1
        imagePullPolicy: IfNotPresent
        name: init
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      readinessGates:
      - {conditionType: InPlaceUpdateReady}
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap: {defaultMode: 420, name: conf}
        name: conf
  updateStrategy:
    rollingUpdate: {maxUnavailable: 1, minReadySeconds: 0, partition: 0, podUpdatePolicy: InPlaceIfPossible}
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata: {creationTimestamp: null, name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
      storageClassName: sim
    status: {phase: Pending}
  volumeClaimUpdateStrategy: {}
status:
  availableReplicas: 2
  collisionCount: 0
  currentReplicas: 2
  currentRevision: ud-adv-git-a-6dkqq-5dfdb9599b
  labelSelector: app=ud-adv-git,apps.kruise.io/subset-name=a
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  updateRevision: ud-adv-git-a-6dkqq-5dfdb9599b
  updatedAvailableReplicas: 2
  updatedReadyReplicas: 2
  updatedReplicas: 2
  volumeClaims:
  - {compatibleReadyReplicas: 2, compatibleReplicas: 2, volumeClaimName: data}
---
apiVersion: apps.kruise.io/v1beta1
kind: StatefulSet
metadata:
  annotations: {apps.kruise.io/subset-patch: ''}
  generateName: ud-adv-git-b-
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: b}
  name: ud-adv-git-b-g7zx6
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, blockOwnerDeletion: true, controller: true, kind: UnitedDeployment, name: ud-adv-git}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
  podManagementPolicy: OrderedReady
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: ud-adv-git, apps.kruise.io/subset-name: b}
  serviceName: ud-adv-git
  template:
    metadata:
      annotations: {team: x}
      creationTimestamp: null
      labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: b}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: topology.kubernetes.io/zone
                operator: In
                values: [zone-b]
      containers:
      - env:
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        image: app:1
        imagePullPolicy: Always
        name: app
        ports:
        - {containerPort: 80, name: http, protocol: TCP}
        readinessProbe:
          failureThreshold: 3
          httpGet: {path: /, port: http, scheme: HTTP}
          periodSeconds: 10
          successThreshold: 1
          timeoutSeconds: 1
        resources:
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        volumeMounts:
        - {mountPath: /conf, name: conf}
        - {mountPath: /data, name: data}
      - image: side:1
        imagePullPolicy: Always
        name: side
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      initContainers:
      - image: init:1
        imagePullPolicy: IfNotPresent
        name: init
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      readinessGates:
      - {conditionType: InPlaceUpdateReady}
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
      volumes:
      - configMap: {defaultMode: 420, name: conf}
        name: conf
  updateStrategy:
    rollingUpdate: {maxUnavailable: 1, minReadySeconds: 0, partition: 0, podUpdatePolicy: InPlaceIfPossible}
    type: RollingUpdate
  volumeClaimTemplates:
  - metadata: {creationTimestamp: null, name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
      storageClassName: sim
    status: {phase: Pending}
  volumeClaimUpdateStrategy: {}
status:
  availableReplicas: 2
  collisionCount: 0
  currentReplicas: 2
  currentRevision: ud-adv-git-b-g7zx6-5498558d88
  labelSelector: app=ud-adv-git,apps.kruise.io/subset-name=b
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  updateRevision: ud-adv-git-b-g7zx6-5498558d88
  updatedAvailableReplicas: 2
  updatedReadyReplicas: 2
  updatedReplicas: 2
  volumeClaims:
  - {compatibleReadyReplicas: 2, compatibleReplicas: 2, volumeClaimName: data}
---
apiVersion: v1
kind: Pod
metadata:
  name: ud-adv-git-a-6dkqq-0
  generateName: ud-adv-git-a-6dkqq-
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: a,
    apps.kubernetes.io/pod-index: '0', controller-revision-hash: ud-adv-git-a-6dkqq-5dfdb9599b, lifecycle.apps.kruise.io/state: Normal,
    statefulset.kubernetes.io/pod-name: ud-adv-git-a-6dkqq-0}
  annotations: {lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:11Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: ud-adv-git-a-6dkqq, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-ud-adv-git-a-6dkqq-0}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-948j8
    projected:
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap:
          name: kube-root-ca.crt
          items:
          - {key: ca.crt, path: ca.crt}
      - downwardAPI:
          items:
          - path: namespace
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
      defaultMode: 420
  initContainers:
  - name: init
    image: init:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-948j8, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: data, mountPath: /data}
    - {name: kube-api-access-948j8, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-948j8, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0000
  securityContext: {}
  hostname: ud-adv-git-a-6dkqq-0
  subdomain: ud-adv-git
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions:
          - key: topology.kubernetes.io/zone
            operator: In
            values: [zone-a]
  schedulerName: default-scheduler
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: InPlaceUpdateReady}
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: ud-adv-git-b-g7zx6-1
  generateName: ud-adv-git-b-g7zx6-
  labels: {app: ud-adv-git, apps.kruise.io/controller-revision-hash: ud-adv-git-564bbc965d, apps.kruise.io/subset-name: b,
    apps.kubernetes.io/pod-index: '1', controller-revision-hash: ud-adv-git-b-g7zx6-5498558d88, lifecycle.apps.kruise.io/state: Normal,
    statefulset.kubernetes.io/pod-name: ud-adv-git-b-g7zx6-1}
  annotations: {lifecycle.apps.kruise.io/timestamp: '2026-12-30T02:43:12Z', team: x}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: StatefulSet, name: ud-adv-git-b-g7zx6, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-ud-adv-git-b-g7zx6-1}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-f6ktr
    projected:
      sources:
      - serviceAccountToken: {expirationSeconds: 3607, path: token}
      - configMap:
          name: kube-root-ca.crt
          items:
          - {key: ca.crt, path: ca.crt}
      - downwardAPI:
          items:
          - path: namespace
            fieldRef: {apiVersion: v1, fieldPath: metadata.namespace}
      defaultMode: 420
  initContainers:
  - name: init
    image: init:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-f6ktr, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: data, mountPath: /data}
    - {name: kube-api-access-f6ktr, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    readinessProbe:
      httpGet: {path: /, port: http, scheme: HTTP}
      timeoutSeconds: 1
      periodSeconds: 10
      successThreshold: 1
      failureThreshold: 3
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  - name: side
    image: side:1
    resources: {}
    volumeMounts:
    - {name: kube-api-access-f6ktr, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
    terminationMessagePath: /dev/termination-log
    terminationMessagePolicy: File
    imagePullPolicy: Always
  restartPolicy: Always
  terminationGracePeriodSeconds: 30
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  serviceAccount: default
  nodeName: node-0001
  securityContext: {}
  hostname: ud-adv-git-b-g7zx6-1
  subdomain: ud-adv-git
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
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  priority: 0
  readinessGates:
  - {conditionType: InPlaceUpdateReady}
  - {conditionType: KruisePodReady}
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
