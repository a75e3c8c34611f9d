image: v2
sequel:
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"again","verb":"retry"}'
stored:
- apiVersion: apps/v1
  kind: DaemonSet
  metadata:
    annotations:
      apps.openyurt.io/update-strategy: AdvancedRollingUpdate
      apps.tack.dev/plugins: '[{"name":"waves","settings":{"steps":[2],"soak":"1s"}}]'
      apps.tack.dev/status: '{"uid":"93c2515c-45cb-45a5-ab2e-628fdf35adcc","observedGeneration":2,"conditions":[{"type":"StrategyReady","status":"True","observedGeneration":2,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Serving","message":"Serving:
        waves."},{"type":"Ready","status":"False","observedGeneration":2,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Aborted","message":"waves:
        n0 was not available within the deadline of 1s"},{"type":"Reconciling","status":"False","observedGeneration":2,"lastTransitionTime":"2026-12-30T04:59:11Z","reason":"Aborted","message":""},{"type":"Stalled","status":"True","observedGeneration":2,"lastTransitionTime":"2026-12-30T04:59:11Z","reason":"Aborted","message":"waves:
        n0 was not available within the deadline of 1s"}],"plugins":[{"name":"waves","sha256":"9605f0bd5234a491ef4ac894c248541a534bd5006006fab05275d82916a4396c","state":{"judge":"{\"step\":0,\"reached\":\"2026-12-30T04:59:10.082904049Z\",\"waiting\":\"2026-12-30T04:59:10.195834701Z\",\"done\":1}"},"reason":"n0
        was not available within the deadline of 1s"}],"rollout":{"revision":"logs-7c4964b897","stableRevision":"logs-6d7ffffd8d","started":"2026-12-30T04:59:09Z","phase":"Aborted","reason":"waves:
        n0 was not available within the deadline of 1s"}}'
      deprecated.daemonset.template.generation: "2"
    creationTimestamp: "2026-12-30T04:59:09Z"
    generation: 2
    name: logs
    namespace: test-4fd2k
    resourceVersion: "1125"
    uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
  spec:
    revisionHistoryLimit: 10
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
    updateStrategy:
      type: OnDelete
  status:
    currentNumberScheduled: 4
    desiredNumberScheduled: 4
    numberAvailable: 4
    numberMisscheduled: 0
    numberReady: 4
    observedGeneration: 2
    updatedNumberScheduled: 2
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
  kind: ControllerRevision
  metadata:
    annotations:
      apps.openyurt.io/update-strategy: AdvancedRollingUpdate
      apps.tack.dev/plugins: '[{"name":"waves","settings":{"steps":[2],"soak":"1h"}}]'
      deprecated.daemonset.template.generation: "1"
    creationTimestamp: "2026-12-30T04:59:09Z"
    labels:
      app: app
      controller-revision-hash: 6d7ffffd8d
      serving: "true"
    name: logs-6d7ffffd8d
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1047"
    uid: 29f4ba5e-763c-4e1e-be32-b96500265ca2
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
  kind: ControllerRevision
  metadata:
    annotations:
      apps.openyurt.io/update-strategy: AdvancedRollingUpdate
      apps.tack.dev/plugins: '[{"name":"waves","settings":{"steps":[2],"soak":"1h"}}]'
      apps.tack.dev/status: '{"uid":"93c2515c-45cb-45a5-ab2e-628fdf35adcc","observedGeneration":1,"conditions":[{"type":"StrategyReady","status":"True","observedGeneration":1,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Serving","message":"Serving:
        waves."},{"type":"Ready","status":"True","observedGeneration":1,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Available","message":"everything
        is updated and available"},{"type":"Reconciling","status":"False","observedGeneration":1,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Available","message":""},{"type":"Stalled","status":"False","observedGeneration":1,"lastTransitionTime":"2026-12-30T04:59:09Z","reason":"Available","message":""}],"plugins":[{"name":"waves","sha256":"9605f0bd5234a491ef4ac894c248541a534bd5006006fab05275d82916a4396c"}],"rollout":{"revision":"logs-6d7ffffd8d","stableRevision":"logs-6d7ffffd8d","phase":"Complete"}}'
      deprecated.daemonset.template.generation: "2"
    creationTimestamp: "2026-12-30T04:59:09Z"
    labels:
      app: app
      controller-revision-hash: 7c4964b897
      serving: "true"
    name: logs-7c4964b897
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1078"
    uid: a4ec5322-383c-4dd9-9ccf-55bef13abd63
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
    creationTimestamp: "2026-12-30T04:59:09Z"
    generateName: logs-
    generation: 1
    labels:
      app: app
      controller-revision-hash: 7c4964b897
      pod-template-generation: "2"
      serving: "true"
    name: logs-24d6w
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1109"
    uid: 26075101-b243-4964-ae49-1043f80a7517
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
        name: kube-api-access-6rtcn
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
    volumes:
    - name: kube-api-access-6rtcn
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
      lastTransitionTime: "2026-12-30T04:59:10Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:10Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:10Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://be1dd1c828fefb06b5f9514bc7cb338da3bac84837313c425b77d3143582c683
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
          startedAt: "2026-12-30T04:59:10Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.49
    podIPs:
    - ip: 10.128.0.49
    qosClass: Burstable
    startTime: "2026-12-30T04:59:10Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:59:09Z"
    generateName: logs-
    generation: 1
    labels:
      app: app
      controller-revision-hash: 7c4964b897
      pod-template-generation: "2"
      serving: "true"
    name: logs-89mp6
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1124"
    uid: 81a7e958-917e-4c9f-8689-b89ff146dbd3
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
        name: kube-api-access-5x26m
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
    volumes:
    - name: kube-api-access-5x26m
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
      lastTransitionTime: "2026-12-30T04:59:11Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:11Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://17d6815826fc64d65246a28ff100a7f8e11725dea5cf0cbca851e6a10bceb1e5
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
          startedAt: "2026-12-30T04:59:09Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.47
    podIPs:
    - ip: 10.128.0.47
    qosClass: Burstable
    startTime: "2026-12-30T04:59:09Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:59:09Z"
    generateName: logs-
    generation: 1
    labels:
      app: app
      controller-revision-hash: 6d7ffffd8d
      pod-template-generation: "1"
      serving: "true"
    name: logs-d9b85
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1072"
    uid: d8a5ad0a-c1ff-473a-bc83-4f241fe4c766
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
        name: kube-api-access-77kk5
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
    volumes:
    - name: kube-api-access-77kk5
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
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://ed70fa7fae2742b5b278245fc6e3549fdf8298500aacaf217730edaa89307fe2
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
          startedAt: "2026-12-30T04:59:09Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.48
    podIPs:
    - ip: 10.128.0.48
    qosClass: Burstable
    startTime: "2026-12-30T04:59:09Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:59:09Z"
    generateName: logs-
    generation: 1
    labels:
      app: app
      controller-revision-hash: 6d7ffffd8d
      pod-template-generation: "1"
      serving: "true"
    name: logs-zshhh
    namespace: test-4fd2k
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: DaemonSet
      name: logs
      uid: 93c2515c-45cb-45a5-ab2e-628fdf35adcc
    resourceVersion: "1058"
    uid: ea706972-4cc2-477d-972f-e9c542f70c8a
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
        name: kube-api-access-6ml9m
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
    volumes:
    - name: kube-api-access-6ml9m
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
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:59:09Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://1e315d8b229b0e2535c8fb3cfb2c9aeadc6a17d365c07f928353f71ca9c2feb9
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
          startedAt: "2026-12-30T04:59:09Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.46
    podIPs:
    - ip: 10.128.0.46
    qosClass: Burstable
    startTime: "2026-12-30T04:59:09Z"
story: A plugin has aborted the rollout halfway.
time: "2026-12-30T04:59:11Z"
