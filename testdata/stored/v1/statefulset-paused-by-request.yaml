image: v2
interlude:
  spec:
    updateStrategy:
      rollingUpdate:
        paused: false
sequel:
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"again","verb":"resume"}'
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: StatefulSet
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"1","verb":"pause"}'
    creationTimestamp: "2026-12-30T04:58:55Z"
    generation: 3
    name: db
    namespace: test-l8nf2
    resourceVersion: "353"
    uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
  spec:
    podManagementPolicy: Parallel
    replicas: 4
    selector:
      matchLabels:
        app: app
    template:
      metadata:
        labels:
          app: app
          serving: "true"
      spec:
        containers:
        - image: v2
          name: app
          resources:
            requests:
              cpu: 100m
        nodeName: n0
    updateStrategy:
      rollingUpdate:
        partition: 0
        paused: true
    volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes:
        - ReadWriteOnce
        resources:
          requests:
            storage: 1Gi
  status:
    availableReplicas: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:55Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: paused on request
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: paused on request
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    currentReplicas: 2
    currentRevision: db-82bbe78b9c
    labelSelector: app=app
    observedGeneration: 3
    readyReplicas: 4
    replicas: 4
    rollout:
      lastRequest: "1"
      members:
        db-82bbe78b9c:
        - 0-1
        db-cbc6ec3b36:
        - 2-3
      phase: Paused
      reason: paused on request
      revision: db-cbc6ec3b36
      stableRevision: db-82bbe78b9c
      started: "2026-12-30T04:58:55Z"
    updateRevision: db-cbc6ec3b36
    updatedAvailableReplicas: 2
    updatedReadyReplicas: 2
    updatedReplicas: 2
    volumeClaims:
    - compatibleReadyReplicas: 0
      compatibleReplicas: 4
      volumeClaimName: data
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: app
            serving: "true"
        spec:
          containers:
          - image: v1
            name: app
            resources:
              requests:
                cpu: 100m
          nodeName: n0
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
      serving: "true"
    name: db-82bbe78b9c
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "297"
    uid: 4438b929-3074-468b-ad57-57f2deb4d504
  revision: 1
- apiVersion: apps/v1
  data:
    spec:
      template:
        $patch: replace
        metadata:
          labels:
            app: app
            serving: "true"
        spec:
          containers:
          - image: v2
            name: app
            resources:
              requests:
                cpu: 100m
          nodeName: n0
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
      serving: "true"
    name: db-cbc6ec3b36
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "328"
    uid: b23f3d6a-59e6-4361-8290-733812cf0669
  revision: 2
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n0
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n0
    resourceVersion: "233"
    uid: b6f4b817-92cb-4bf2-8e6d-7093ce5ab299
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n1
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n1
    resourceVersion: "234"
    uid: d0ca1cf2-41be-4b2d-97cf-d01186da905d
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n2
      kubernetes.io/os: linux
      region: east
      testcluster.tack.dev/kubelet: running
    name: n2
    resourceVersion: "232"
    uid: d7e1d3a9-88e9-4b5c-bed4-c9b621ef0c8b
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: Node
  metadata:
    creationTimestamp: "2026-12-30T04:58:47Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/hostname: n3
      kubernetes.io/os: linux
      region: west
      testcluster.tack.dev/kubelet: running
    name: n3
    resourceVersion: "231"
    uid: a07d549a-3c8e-4db7-a43b-fc3a73e4143e
  spec: {}
  status:
    allocatable:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    capacity:
      cpu: 1k
      memory: 4Ti
      pods: 10k
    conditions:
    - lastHeartbeatTime: "2026-12-30T04:58:47Z"
      lastTransitionTime: "2026-12-30T04:58:47Z"
      reason: KubeletReady
      status: "True"
      type: Ready
    daemonEndpoints:
      kubeletEndpoint:
        Port: 0
    nodeInfo:
      architecture: ""
      bootID: ""
      containerRuntimeVersion: ""
      kernelVersion: ""
      kubeProxyVersion: ""
      kubeletVersion: simulated
      machineID: ""
      operatingSystem: ""
      osImage: ""
      systemUUID: ""
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-0
    namespace: test-l8nf2
    resourceVersion: "299"
    uid: 5079f055-6d72-4b0f-b439-5ad6108ebddf
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-1
    namespace: test-l8nf2
    resourceVersion: "302"
    uid: b91035d6-44a8-4fe5-b326-fcc9ea170b98
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-2
    namespace: test-l8nf2
    resourceVersion: "303"
    uid: 2bf09fdb-06e9-48e5-b65f-99539ebfd846
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata:
    creationTimestamp: "2026-12-30T04:58:55Z"
    finalizers:
    - kubernetes.io/pvc-protection
    labels:
      app: app
      apps.tack.dev/managed: "true"
      apps.tack.dev/statefulset: db
    name: data-db-3
    namespace: test-l8nf2
    resourceVersion: "312"
    uid: 4663d2a5-92ee-4065-87a4-19921fdca7c0
  spec:
    accessModes:
    - ReadWriteOnce
    resources:
      requests:
        storage: 1Gi
    volumeMode: Filesystem
  status:
    phase: Pending
- apiVersion: apps.tack.dev/v1alpha1
  kind: Plugin
  metadata:
    creationTimestamp: "2026-12-30T04:58:49Z"
    generation: 1
    name: waves
    resourceVersion: "239"
    uid: 4b863eb2-0439-4324-8412-56907b3477cf
  spec:
    limits:
      timeout: 10s
    source:
      bundled: waves
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:53Z"
      message: Module 9605f0bd5234 is serving.
      observedGeneration: 1
      reason: Loaded
      status: "True"
      type: Ready
    hooks:
    - judge
    limits:
      timeout: 10s
    observedGeneration: 1
    sha256: 9605f0bd5234a491ef4ac894c248541a534bd5006006fab05275d82916a4396c
    source:
      bundled: waves
    version: 1.0.0
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:55Z"
    creationTimestamp: "2026-12-30T04:58:55Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "0"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-82bbe78b9c
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-0
    name: db-0
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "323"
    uid: b335da9c-d42a-4f2e-9e48-89559c0d1faa
  spec:
    containers:
    - image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-gd2cn
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-0
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-0
    - name: kube-api-access-gd2cn
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Ready
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://27d2b404dd6db330b004e0d36367c7f8723e776658da3d53b52f8adae8802a71
      image: v1
      imageID: sha256:3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:55Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.9
    podIPs:
    - ip: 10.128.0.9
    qosClass: Burstable
    startTime: "2026-12-30T04:58:55Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:55Z"
    creationTimestamp: "2026-12-30T04:58:55Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "1"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-82bbe78b9c
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-1
    name: db-1
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "325"
    uid: 733f99fa-b3f1-49fe-afee-52a69b8e307b
  spec:
    containers:
    - image: v1
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-vpspk
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-1
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-1
    - name: kube-api-access-vpspk
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Ready
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://9da147dd0b282cc133a5a011423187449568ec1e9d5486717732bca721a49167
      image: v1
      imageID: sha256:3bfc269594ef649228e9a74bab00f042efc91d5acc6fbee31a382e80d42388fe
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:55Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.10
    podIPs:
    - ip: 10.128.0.10
    qosClass: Burstable
    startTime: "2026-12-30T04:58:55Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:55Z"
    creationTimestamp: "2026-12-30T04:58:55Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "2"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-cbc6ec3b36
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-2
    name: db-2
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "346"
    uid: 931a483c-2503-408a-93b3-c5f8036530ef
  spec:
    containers:
    - image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-nstwc
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-2
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-2
    - name: kube-api-access-nstwc
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: KruisePodReady
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://d59759f7fab8a65f628ab15d493489ba812d367fa964793265dd64b0747a6534
      image: v2
      imageID: sha256:fb04dcb6970e4c3d1873de51fd5a50d7bb46b3383113602665c350ec40b5f990
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:55Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.14
    podIPs:
    - ip: 10.128.0.14
    qosClass: Burstable
    startTime: "2026-12-30T04:58:55Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      lifecycle.apps.kruise.io/timestamp: "2026-12-30T04:58:55Z"
    creationTimestamp: "2026-12-30T04:58:55Z"
    generateName: db-
    generation: 1
    labels:
      app: app
      apps.kubernetes.io/pod-index: "3"
      apps.tack.dev/managed: "true"
      controller-revision-hash: db-cbc6ec3b36
      lifecycle.apps.kruise.io/state: Normal
      serving: "true"
      statefulset.kubernetes.io/pod-name: db-3
    name: db-3
    namespace: test-l8nf2
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: StatefulSet
      name: db
      uid: 9c9afc08-f814-457e-b002-9c7ac3957fa0
    resourceVersion: "338"
    uid: dfe783ac-58e4-4a6b-83b2-d80e53f7b52a
  spec:
    containers:
    - image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-svrwx
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    hostname: db-3
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
    readinessGates:
    - conditionType: InPlaceUpdateReady
    - conditionType: KruisePodReady
    restartPolicy: Always
    schedulerName: default-scheduler
    securityContext: {}
    serviceAccount: default
    serviceAccountName: default
    terminationGracePeriodSeconds: 30
    tolerations:
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: data
      persistentVolumeClaim:
        claimName: data-db-3
    - name: kube-api-access-svrwx
      projected:
        defaultMode: 420
        sources:
        - serviceAccountToken:
            expirationSeconds: 3607
            path: token
        - configMap:
            items:
            - key: ca.crt
              path: ca.crt
            name: kube-root-ca.crt
        - downwardAPI:
            items:
            - fieldRef:
                apiVersion: v1
                fieldPath: metadata.namespace
              path: namespace
  status:
    conditions:
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: InPlaceUpdateReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: KruisePodReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:55Z"
      status: "True"
      type: Ready
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://ae2d17dcc6346549d833c4cf3d1096896d49714c69a35081dc271f0ea626c7b4
      image: v2
      imageID: sha256:fb04dcb6970e4c3d1873de51fd5a50d7bb46b3383113602665c350ec40b5f990
      lastState: {}
      name: app
      ready: true
      resources:
        requests:
          cpu: 100m
      restartCount: 0
      started: true
      state:
        running:
          startedAt: "2026-12-30T04:58:55Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.13
    podIPs:
    - ip: 10.128.0.13
    qosClass: Burstable
    startTime: "2026-12-30T04:58:55Z"
story: Both its spec and a person have paused the rollout.
time: "2026-12-30T04:58:56Z"
