apiVersion: apps.kruise.io/v1beta1
kind: UnitedDeployment
metadata: {name: ud-sts-git}
spec:
  replicas: 4
  revisionHistoryLimit: 10
  selector:
    matchLabels: {app: ud-sts-git}
  template:
    statefulSetTemplate:
      metadata:
        creationTimestamp: null
        labels: {app: ud-sts-git}
      spec:
        selector:
          matchLabels: {app: ud-sts-git}
        serviceName: ud-sts-git
        template:
          metadata:
            annotations: {team: x}
            creationTimestamp: null
            labels: {app: ud-sts-git}
          spec:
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
            restartPolicy: Always
            schedulerName: default-scheduler
            securityContext: {}
            terminationGracePeriodSeconds: 30
            volumes:
            - configMap: {defaultMode: 420, name: conf}
              name: conf
        updateStrategy: {}
        volumeClaimTemplates:
        - metadata: {creationTimestamp: null, name: data}
          spec:
            accessModes: [ReadWriteOnce]
            resources:
              requests: {storage: 1Gi}
            storageClassName: sim
          status: {phase: Pending}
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
  - {lastTransitionTime: '2026-12-30T02:42:13Z', message: updated to revision ud-sts-git-69b54b8c59, reason: UnitedDeploymentRevisionUpdated,
    status: 'True', type: UnitedDeploymentUpdated}
  - {lastTransitionTime: '2026-12-30T02:42:13Z', status: 'True', type: SubsetProvisioned}
  - {lastTransitionTime: '2026-12-30T02:42:13Z', status: 'True', type: SubsetUpdated}
  currentRevision: ud-sts-git-69b54b8c59
  labelSelector: app=ud-sts-git
  observedGeneration: 1
  readyReplicas: 4
  replicas: 4
  subsetStatuses:
  - {name: a, readyReplicas: 2, replicas: 2}
  - {name: b, readyReplicas: 2, replicas: 2}
  updatedReadyReplicas: 4
  updatedReplicas: 4
  updatedRevision: ud-sts-git-69b54b8c59
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-sts-git-69b54b8c59
  labels: {app: ud-sts-git, controller.kubernetes.io/hash: 69b54b8c59}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-sts-git, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      statefulSetTemplate:
        metadata:
          creationTimestamp: null
          labels: {app: ud-sts-git}
        spec:
          selector:
            matchLabels: {app: ud-sts-git}
          serviceName: ud-sts-git
          template:
            metadata:
              annotations: {team: x}
              creationTimestamp: null
              labels: {app: ud-sts-git}
            spec:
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
              restartPolicy: Always
              schedulerName: default-scheduler
              securityContext: {}
              terminationGracePeriodSeconds: 30
              volumes:
              - configMap: {defaultMode: 420, name: conf}
                name: conf
          updateStrategy: {}
          volumeClaimTemplates:
          - metadata: {creationTimestamp: null, name: data}
            spec:
              accessModes: [ReadWriteOnce]
              resources:
                requests: {storage: 1Gi}
              storageClassName: sim
            status: {phase: Pending}
revision: 1
---
apiVersion: apps/v1
kind: ControllerRevision
metadata:
  name: ud-sts-git-a-6rckr-64cd8f498d
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: a,
    controller.kubernetes.io/hash: 64cd8f498d}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: ud-sts-git-a-6rckr, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: a}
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
  name: ud-sts-git-b-5qgfp-7d79f9d4f6
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: b,
    controller.kubernetes.io/hash: 7d79f9d4f6}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: ud-sts-git-b-5qgfp, controller: true, blockOwnerDeletion: true}
data:
  spec:
    template:
      $patch: replace
      metadata:
        annotations: {team: x}
        labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: b}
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
kind: StatefulSet
metadata:
  name: ud-sts-git-a-6rckr
  generateName: ud-sts-git-a-
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: a}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-sts-git, controller: true, blockOwnerDeletion: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ud-sts-git, apps.kruise.io/subset-name: a}
  template:
    metadata:
      labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: a}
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
        - {name: data, mountPath: /data}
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
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: Always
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
  volumeClaimTemplates:
  - kind: PersistentVolumeClaim
    apiVersion: v1
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
      storageClassName: sim
      volumeMode: Filesystem
    status: {phase: Pending}
  serviceName: ud-sts-git
  podManagementPolicy: OrderedReady
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {partition: 0}
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: ud-sts-git-b-5qgfp
  generateName: ud-sts-git-b-
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: b}
  annotations: {apps.kruise.io/subset-patch: ''}
  ownerReferences:
  - {apiVersion: apps.kruise.io/v1beta1, kind: UnitedDeployment, name: ud-sts-git, controller: true, blockOwnerDeletion: true}
spec:
  replicas: 2
  selector:
    matchLabels: {app: ud-sts-git, apps.kruise.io/subset-name: b}
  template:
    metadata:
      labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: b}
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
        - {name: data, mountPath: /data}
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
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
        imagePullPolicy: Always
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
  volumeClaimTemplates:
  - kind: PersistentVolumeClaim
    apiVersion: v1
    metadata: {name: data}
    spec:
      accessModes: [ReadWriteOnce]
      resources:
        requests: {storage: 1Gi}
      storageClassName: sim
      volumeMode: Filesystem
    status: {phase: Pending}
  serviceName: ud-sts-git
  podManagementPolicy: OrderedReady
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {partition: 0}
  revisionHistoryLimit: 10
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain, whenScaled: Retain}
---
apiVersion: v1
kind: Pod
metadata:
  name: ud-sts-git-a-6rckr-0
  generateName: ud-sts-git-a-6rckr-
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: a,
    apps.kubernetes.io/pod-index: '0', controller-revision-hash: ud-sts-git-a-6rckr-64cd8f498d, statefulset.kubernetes.io/pod-name: ud-sts-git-a-6rckr-0}
  annotations: {team: x}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: ud-sts-git-a-6rckr, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-ud-sts-git-a-6rckr-0}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-bc9dp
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
    - {name: kube-api-access-bc9dp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-bc9dp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-bc9dp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
  hostname: ud-sts-git-a-6rckr-0
  subdomain: ud-sts-git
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
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
---
apiVersion: v1
kind: Pod
metadata:
  name: ud-sts-git-b-5qgfp-1
  generateName: ud-sts-git-b-5qgfp-
  labels: {app: ud-sts-git, apps.kruise.io/controller-revision-hash: ud-sts-git-69b54b8c59, apps.kruise.io/subset-name: b,
    apps.kubernetes.io/pod-index: '1', controller-revision-hash: ud-sts-git-b-5qgfp-7d79f9d4f6, statefulset.kubernetes.io/pod-name: ud-sts-git-b-5qgfp-1}
  annotations: {team: x}
  ownerReferences:
  - {apiVersion: apps/v1, kind: StatefulSet, name: ud-sts-git-b-5qgfp, controller: true, blockOwnerDeletion: true}
spec:
  volumes:
  - name: data
    persistentVolumeClaim: {claimName: data-ud-sts-git-b-5qgfp-1}
  - name: conf
    configMap: {name: conf, defaultMode: 420}
  - name: kube-api-access-bzzcp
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
    - {name: kube-api-access-bzzcp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-bzzcp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
    - {name: kube-api-access-bzzcp, readOnly: true, mountPath: /var/run/secrets/kubernetes.io/serviceaccount}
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
  hostname: ud-sts-git-b-5qgfp-1
  subdomain: ud-sts-git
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
  enableServiceLinks: true
  preemptionPolicy: PreemptLowerPriority
