image: v2
sequel:
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/canary-unpaused: "true"
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/canary-paused: "true"
    creationTimestamp: "2026-12-30T04:59:00Z"
    generation: 3
    name: agent
    namespace: test-hfxxf
    resourceVersion: "685"
    uid: 28aeb8dc-6c7f-4b47-b06a-379d436c29b1
  spec:
    strategy:
      canary:
        duration: 1m
        replicas: 1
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
    activeReplicaSet: agent-1dfeeacb
    activeSince: "2026-12-30T04:59:00Z"
    available: 4
    canary:
      firstPod: "2026-12-30T04:59:02Z"
      nodes:
      - n0
      replicaSet: agent-1ee73d47
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:00Z"
      message: The built-in strategy decides.
      observedGeneration: 3
      reason: Serving
      status: "True"
      type: StrategyReady
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      message: 'Unknown: the canary was paused on request'
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Ready
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      message: 'Unknown: the canary was paused on request'
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      message: 'Unknown: the canary was paused on request'
      observedGeneration: 3
      reason: Unknown
      status: "True"
      type: Canary-Paused
    current: 4
    desired: 4
    ignoredUnresponsiveNodes: 0
    observedGeneration: 3
    ready: 4
    reason: Unknown
    rollout:
      phase: Paused
      reason: 'Unknown: the canary was paused on request'
      revision: agent-1ee73d47
      stableRevision: agent-1dfeeacb
      started: "2026-12-30T04:59:01Z"
    spentSwitches:
      extendeddaemonset.datadoghq.com/canary-paused: "true"
    state: Canary Paused
    upToDate: 1
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:00Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-1dfeeacb
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 28aeb8dc-6c7f-4b47-b06a-379d436c29b1
    resourceVersion: "675"
    uid: 012ba947-cac3-4f6a-9fe7-a8c9f297bec6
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
    available: 3
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:00Z"
      lastUpdateTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Active
    - lastTransitionTime: "2026-12-30T04:59:00Z"
      lastUpdateTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodsCleanupDone
    - lastTransitionTime: "2026-12-30T04:59:00Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:00Z"
      lastUpdateTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodCreation
    current: 3
    desired: 3
    ignoredUnresponsiveNodes: 0
    ready: 3
    status: active
- apiVersion: apps.tack.dev/v1alpha1
  kind: ExtendedDaemonSetReplicaSet
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:01Z"
    generation: 1
    labels:
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
    name: agent-1ee73d47
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 28aeb8dc-6c7f-4b47-b06a-379d436c29b1
    resourceVersion: "684"
    uid: 0c458b60-35a1-4023-b3db-736e1d9ecddf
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
    available: 1
    conditions:
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Canary
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: LastFullSync
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodCreation
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodDeletion
    - lastTransitionTime: "2026-12-30T04:59:01Z"
      lastUpdateTime: "2026-12-30T04:59:01Z"
      message: 'Unknown: the canary was paused on request'
      reason: Unknown
      status: "True"
      type: Canary-Paused
    current: 1
    desired: 1
    ignoredUnresponsiveNodes: 0
    ready: 1
    status: canary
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
    creationTimestamp: "2026-12-30T04:59:00Z"
    generateName: agent-1dfeeacb-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-1dfeeacb
      serving: "true"
    name: agent-1dfeeacb-7wxk6
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-1dfeeacb
      uid: 012ba947-cac3-4f6a-9fe7-a8c9f297bec6
    resourceVersion: "652"
    uid: fd57e6ae-b7f0-4297-a3d2-c20e4b45142e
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
        name: kube-api-access-j9twg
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
    - name: kube-api-access-j9twg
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
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://b4d17c588ab0e77573d6dc1a7ec5a6cee43f47a54697ae1624bce914a216f7bc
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
          startedAt: "2026-12-30T04:59:00Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.25
    podIPs:
    - ip: 10.128.0.25
    qosClass: Burstable
    startTime: "2026-12-30T04:59:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:00Z"
    generateName: agent-1dfeeacb-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-1dfeeacb
      serving: "true"
    name: agent-1dfeeacb-b799q
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-1dfeeacb
      uid: 012ba947-cac3-4f6a-9fe7-a8c9f297bec6
    resourceVersion: "654"
    uid: ef20471d-419d-4cda-96f9-3faf4206b888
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
        name: kube-api-access-qkjc5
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
    - name: kube-api-access-qkjc5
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
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://8eb0b6c5cdf74ab607c56b76059116668eedc0e4fb019dee01d8bd25ed7b6c5a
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
          startedAt: "2026-12-30T04:59:00Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.26
    podIPs:
    - ip: 10.128.0.26
    qosClass: Burstable
    startTime: "2026-12-30T04:59:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: b42cc285a9bf1c738f01872909042a96
    creationTimestamp: "2026-12-30T04:59:00Z"
    generateName: agent-1dfeeacb-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-1dfeeacb
      serving: "true"
    name: agent-1dfeeacb-z7t7p
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-1dfeeacb
      uid: 012ba947-cac3-4f6a-9fe7-a8c9f297bec6
    resourceVersion: "649"
    uid: e8c0369e-59d4-4aaa-a350-81da41ca4a62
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
        name: kube-api-access-tzrsb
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
    - name: kube-api-access-tzrsb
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
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:00Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://d096f412d3a73bfc04ad11d14c0be86246a84ec63315220c619d3787b0777541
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
          startedAt: "2026-12-30T04:59:00Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.24
    podIPs:
    - ip: 10.128.0.24
    qosClass: Burstable
    startTime: "2026-12-30T04:59:00Z"
- apiVersion: v1
  kind: Pod
  metadata:
    annotations:
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:01Z"
    generateName: agent-1ee73d47-
    generation: 1
    labels:
      app: app
      apps.tack.dev/managed: "true"
      extendeddaemonset.datadoghq.com/name: agent
      extendeddaemonsetreplicaset.datadoghq.com/canary: "true"
      extendeddaemonsetreplicaset.datadoghq.com/name: agent-1ee73d47
      serving: "true"
    name: agent-1ee73d47-xrj5x
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSetReplicaSet
      name: agent-1ee73d47
      uid: 0c458b60-35a1-4023-b3db-736e1d9ecddf
    resourceVersion: "673"
    uid: 6795be10-8fc3-41e1-a97e-d89131baecd6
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
        name: kube-api-access-g6jnm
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
    - name: kube-api-access-g6jnm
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
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:01Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://091179d814125d9d23ea40fdfb4dcc959d3cf964b68b9394443866d1649463b1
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
          startedAt: "2026-12-30T04:59:01Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.16
    podIPs:
    - ip: 10.128.0.16
    qosClass: Burstable
    startTime: "2026-12-30T04:59:01Z"
- apiVersion: v1
  kind: PodTemplate
  metadata:
    annotations:
      extendeddaemonset.datadoghq.com/canary-paused: "true"
      extendeddaemonset.datadoghq.com/templatehash: 9484a2907c4284788419d66e742db909
    creationTimestamp: "2026-12-30T04:59:00Z"
    generation: 2
    labels:
      apps.tack.dev/managed: "true"
      cluster-autoscaler.kubernetes.io/daemonset-pod: "true"
    name: agent
    namespace: test-hfxxf
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: ExtendedDaemonSet
      name: agent
      uid: 28aeb8dc-6c7f-4b47-b06a-379d436c29b1
    resourceVersion: "681"
    uid: 7939f447-855a-43b2-bf7d-995295a3daf7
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
story: A switch has paused a canary that would pass in a minute.
time: "2026-12-30T04:59:01Z"
