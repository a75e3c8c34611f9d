image: v2
sequel:
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rolling-update-paused: "false"
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rolling-update-paused: "true"
    creationTimestamp: "2026-12-30T04:59:05Z"
    generation: 3
    name: agent
    namespace: test-7lkbv
    resourceVersion: "908"
    uid: bc75ad59-4a98-4c87-9cfc-49e4d825d62b
  spec:
    strategy:
      rollingUpdate:
        slowStartAdditiveIncrease: 100%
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
  status:
    activeReplicaSet: agent-9c61b025
    available: 4
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      message: annotation extendeddaemonset.datadoghq.com/rolling-update-paused is
        true
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:59:06Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:59:06Z"
      message: annotation extendeddaemonset.datadoghq.com/rolling-update-paused is
        true
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    current: 4
    desired: 4
    ignoredUnresponsiveNodes: 0
    observedGeneration: 3
    ready: 4
    rollout:
      phase: Paused
      reason: annotation extendeddaemonset.datadoghq.com/rolling-update-paused is
        true
      revision: agent-9c61b025
      stableRevision: agent-60566e33
      started: "2026-12-30T04:59:05Z"
    state: RollingUpdate Paused
    upToDate: 2
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:05Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-60566e33
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: bc75ad59-4a98-4c87-9cfc-49e4d825d62b
    resourceVersion: "892"
    uid: d0a7564e-2925-4f3e-add8-4ae3157584a0
  spec:
    template:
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
    templateGeneration: b42cc285a9bf1c738f01872909042a96
  status:
    available: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "False"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: PodCreation
    current: 2
    desired: 0
    ignoredUnresponsiveNodes: 0
    ready: 2
    status: unknown
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:05Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-9c61b025
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: bc75ad59-4a98-4c87-9cfc-49e4d825d62b
    resourceVersion: "907"
    uid: fcd139c1-3e6b-4404-a829-0f1e97f8e55a
  spec:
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
    templateGeneration: 9484a2907c4284788419d66e742db909
  status:
    available: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:06Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "False"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:05Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: PodDeletion
    - lastTransitionTime: "2026-12-30T04:59:06Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: PodCreation
    - lastTransitionTime: "2026-12-30T04:59:06Z"
      lastUpdateTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: RollingUpdatePaused
    current: 2
    desired: 4
    ignoredUnresponsiveNodes: 0
    ready: 2
    status: active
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
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:05Z"
    generateName: agent-60566e33-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-60566e33
      serving: "true"
    name: agent-60566e33-9zh7l
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-60566e33
      uid: d0a7564e-2925-4f3e-add8-4ae3157584a0
    resourceVersion: "863"
    uid: 9bd722d0-2f78-48a1-a756-6dd7deae98f6
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n3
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
        name: kube-api-access-zcz55
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n3
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-zcz55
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
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://3d6783bfcda5722f7c309cb0def313a412fa1c0fd2d1f955f26c142d57c257e2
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
          startedAt: "2026-12-30T04:59:05Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.38
    podIPs:
    - ip: 10.128.0.38
    qosClass: Burstable
    startTime: "2026-12-30T04:59:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:05Z"
    generateName: agent-60566e33-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-60566e33
      serving: "true"
    name: agent-60566e33-sf8ll
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-60566e33
      uid: d0a7564e-2925-4f3e-add8-4ae3157584a0
    resourceVersion: "859"
    uid: c69ee2c3-414a-44d9-8d99-cd6160a3e585
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n2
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
        name: kube-api-access-qwtv8
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n2
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-qwtv8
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
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:05Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://9562877b67975f41bcc9f93eecc96cfcf403a69ed0ed400e4073160680e248fd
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
          startedAt: "2026-12-30T04:59:05Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.36
    podIPs:
    - ip: 10.128.0.36
    qosClass: Burstable
    startTime: "2026-12-30T04:59:05Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:06Z"
    generateName: agent-9c61b025-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-9c61b025
      serving: "true"
    name: agent-9c61b025-lnmqk
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-9c61b025
      uid: fcd139c1-3e6b-4404-a829-0f1e97f8e55a
    resourceVersion: "884"
    uid: 297f6836-d422-41b0-8600-8ab58d641fe7
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n0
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
        name: kube-api-access-dqf2g
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n0
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-dqf2g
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
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://5b59662eaad4160d57123ecfb0d93a1976e3404ab182f1e9274a2506b5cc7069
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
          startedAt: "2026-12-30T04:59:06Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.35
    podIPs:
    - ip: 10.128.0.35
    qosClass: Burstable
    startTime: "2026-12-30T04:59:06Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:06Z"
    generateName: agent-9c61b025-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-9c61b025
      serving: "true"
    name: agent-9c61b025-xbvz5
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-9c61b025
      uid: fcd139c1-3e6b-4404-a829-0f1e97f8e55a
    resourceVersion: "898"
    uid: 74bc17f5-9586-40cb-a9be-7e7a8adf2aba
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchFields:
            - key: metadata.name
              operator: In
              values:
              - n1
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
        name: kube-api-access-f7nbx
        readOnly: true
    dnsPolicy: ClusterFirst
    enableServiceLinks: true
    nodeName: n1
    preemptionPolicy: PreemptLowerPriority
    priority: 0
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
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/disk-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/memory-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/pid-pressure
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/unschedulable
      operator: Exists
    - effect: NoSchedule
      key: node.kubernetes.io/network-unavailable
      operator: Exists
    volumes:
    - name: kube-api-access-f7nbx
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
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:06Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://2dc91d9198af109f7620b8341ff19462fba845097145b98505efc77902757c73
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
          startedAt: "2026-12-30T04:59:06Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.37
    podIPs:
    - ip: 10.128.0.37
    qosClass: Burstable
    startTime: "2026-12-30T04:59:06Z"
- apiVersion: v1
  kind: PodTemplate
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/rolling-update-paused: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:05Z"
    generation: 2
    labels:
      apps.tack.dev/managed: "true"
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
    name: agent
    namespace: test-7lkbv
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: bc75ad59-4a98-4c87-9cfc-49e4d825d62b
    resourceVersion: "904"
    uid: a1bec121-7dfe-4c97-b65c-4398b65723ee
  template:
    metadata:
      labels:
        app: app
        serving: "true"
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
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
story: A switch pauses it halfway.
time: "2026-12-30T04:59:06Z"
