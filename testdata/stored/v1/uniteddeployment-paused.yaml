image: v2
sequel:
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"again","verb":"resume"}'
stored:
- apiVersion: apps.tack.dev/v1alpha1
  kind: UnitedDeployment
  metadata:
    annotations:
      apps.tack.dev/rollout-request: '{"id":"1","verb":"pause"}'
    creationTimestamp: "2026-12-30T04:58:56Z"
    generation: 3
    name: web
    namespace: test-dnpbl
    resourceVersion: "464"
    uid: 6538b2c0-9b67-4be1-8c2d-c1fd63d3f1c2
  spec:
    replicas: 4
    selector:
      matchLabels:
        app: app
    template:
      deploymentTemplate:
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
    topology:
      subsets:
      - name: east
        nodeSelectorTerm:
          matchExpressions:
          - key: region
            operator: In
            values:
            - east
        patch:
          spec:
            containers:
            - env:
              - name: REGION
                value: east
              name: app
      - name: west
        nodeSelectorTerm:
          matchExpressions:
          - key: region
            operator: In
            values:
            - west
        tolerations:
        - key: spot
          operator: Exists
  status:
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "True"
      type: SubsetUpdated
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "True"
      type: SubsetProvisioned
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: ""
      observedGeneration: 3
      reason: Succeeded
      status: "False"
      type: SubsetFailure
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: UnitedDeploymentUpdated
    - lastTransitionTime: "2026-12-30T04:58:56Z"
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
    - lastTransitionTime: "2026-12-30T04:58:57Z"
      message: ""
      observedGeneration: 3
      reason: Paused
      status: "False"
      type: Reconciling
    - lastTransitionTime: "2026-12-30T04:58:57Z"
      message: paused on request
      observedGeneration: 3
      reason: Paused
      status: "True"
      type: Stalled
    currentRevision: web-bedcefd21a
    labelSelector: app=app
    observedGeneration: 3
    readyReplicas: 4
    replicas: 4
    rollout:
      lastRequest: "1"
      members:
        web-bedcefd21a:
        - west
        web-dfa4b684c7:
        - east
      phase: Paused
      reason: paused on request
      revision: web-dfa4b684c7
      stableRevision: web-bedcefd21a
      started: "2026-12-30T04:58:56Z"
    subsetStatuses:
    - name: east
      readyReplicas: 2
      replicas: 2
      workload: web-east-dad29
    - name: west
      readyReplicas: 2
      replicas: 2
      workload: web-west-eb727
    updatedReadyReplicas: 2
    updatedReplicas: 2
    updatedRevision: web-dfa4b684c7
- apiVersion: apps/v1
  data:
    patches:
      east:
        spec:
          containers:
          - env:
            - name: REGION
              value: east
            name: app
    spec:
      template:
        deploymentTemplate:
          spec:
            selector: null
            strategy: {}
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
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:56Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
    name: web-bedcefd21a
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: 6538b2c0-9b67-4be1-8c2d-c1fd63d3f1c2
    resourceVersion: "357"
    uid: 425e877b-970f-4489-b202-09354fa1f2f0
  revision: 1
- apiVersion: apps/v1
  data:
    patches:
      east:
        spec:
          containers:
          - env:
            - name: REGION
              value: east
            name: app
    spec:
      template:
        deploymentTemplate:
          spec:
            selector: null
            strategy: {}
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
  kind: ControllerRevision
  metadata:
    creationTimestamp: "2026-12-30T04:58:57Z"
    labels:
      app: app
      apps.tack.dev/managed: "true"
    name: web-dfa4b684c7
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: 6538b2c0-9b67-4be1-8c2d-c1fd63d3f1c2
    resourceVersion: "406"
    uid: b06ce501-1b2a-4c55-8ab8-cda5e6bbab54
  revision: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-dfa4b684c7","podRevision":"web-dfa4b684c7","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]},"updatedAt":"2026-12-30T04:58:56Z","updatedSize":2}'
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-30T04:58:56Z"
    generateName: web-east-
    generation: 2
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-dfa4b684c7
      apps.kruise.io/subset-name: east
      apps.tack.dev/managed: "true"
    name: web-east-dad29
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: 6538b2c0-9b67-4be1-8c2d-c1fd63d3f1c2
    resourceVersion: "457"
    uid: b7597d06-d052-4a5b-a234-e2ca4a58378e
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-dfa4b684c7
          apps.kruise.io/subset-name: east
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v2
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
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      lastUpdateTime: "2026-12-30T04:58:56Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      lastUpdateTime: "2026-12-30T04:58:57Z"
      message: ReplicaSet "web-east-dad29-74ffc665fb" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    annotations:
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["west"]}]},"tolerations":[{"key":"spot","operator":"Exists"}]}'
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-30T04:58:56Z"
    generateName: web-west-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      apps.tack.dev/managed: "true"
    name: web-west-eb727
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps.tack.dev/v1alpha1
      blockOwnerDeletion: true
      controller: true
      kind: UnitedDeployment
      name: web
      uid: 6538b2c0-9b67-4be1-8c2d-c1fd63d3f1c2
    resourceVersion: "403"
    uid: cd4ee436-a2fd-4811-92c9-29d30da01b34
  spec:
    progressDeadlineSeconds: 600
    replicas: 2
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: west
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: west
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - west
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
        tolerations:
        - key: spot
          operator: Exists
  status:
    availableReplicas: 2
    conditions:
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      lastUpdateTime: "2026-12-30T04:58:56Z"
      message: Deployment has minimum availability.
      reason: MinimumReplicasAvailable
      status: "True"
      type: Available
    - lastTransitionTime: "2026-12-30T04:58:56Z"
      lastUpdateTime: "2026-12-30T04:58:56Z"
      message: ReplicaSet "web-west-eb727-565f684649" has successfully progressed.
      reason: NewReplicaSetAvailable
      status: "True"
      type: Progressing
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
    updatedReplicas: 2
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
    creationTimestamp: "2026-12-30T04:58:57Z"
    generateName: web-east-dad29-74ffc665fb-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-dfa4b684c7
      apps.kruise.io/subset-name: east
      pod-template-hash: 74ffc665fb
      serving: "true"
    name: web-east-dad29-74ffc665fb-5hdkv
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-east-dad29-74ffc665fb
      uid: ea168aef-3a67-40ef-a6f9-18a8a0d0b51c
    resourceVersion: "445"
    uid: 02734f70-477a-42fd-96b5-c0428bf82ff3
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - east
    containers:
    - env:
      - name: REGION
        value: east
      image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-nfs2h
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
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-nfs2h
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
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://f7318122dcc23e68f13b56c89d45bed8a728abd3f59fc4d3cd027ca4a0664cf6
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
          startedAt: "2026-12-30T04:58:57Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.20
    podIPs:
    - ip: 10.128.0.20
    qosClass: Burstable
    startTime: "2026-12-30T04:58:57Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:58:57Z"
    generateName: web-east-dad29-74ffc665fb-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-dfa4b684c7
      apps.kruise.io/subset-name: east
      pod-template-hash: 74ffc665fb
      serving: "true"
    name: web-east-dad29-74ffc665fb-pzgxv
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-east-dad29-74ffc665fb
      uid: ea168aef-3a67-40ef-a6f9-18a8a0d0b51c
    resourceVersion: "423"
    uid: 9afddce6-9b8e-48c0-9bda-05f99c4f30b6
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - east
    containers:
    - env:
      - name: REGION
        value: east
      image: v2
      imagePullPolicy: Always
      name: app
      resources:
        requests:
          cpu: 100m
      terminationMessagePath: /dev/termination-log
      terminationMessagePolicy: File
      volumeMounts:
      - mountPath: /var/run/secrets/kubernetes.io/serviceaccount
        name: kube-api-access-q7gf5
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
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-q7gf5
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
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:57Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://47e5dc6186d4d145441c9bd10b0209602f4afff8be5f2474d09f14e64906fbb5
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
          startedAt: "2026-12-30T04:58:57Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.19
    podIPs:
    - ip: 10.128.0.19
    qosClass: Burstable
    startTime: "2026-12-30T04:58:57Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:58:56Z"
    generateName: web-west-eb727-565f684649-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649-58m9t
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-west-eb727-565f684649
      uid: eaf9ae8d-b2f7-4577-8052-6f36cbccd29a
    resourceVersion: "399"
    uid: f4777ac1-3c86-440d-8c48-d2f4501b61be
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - west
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
        name: kube-api-access-7z2pr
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
    - key: spot
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-7z2pr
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
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://9389f3d687d8d6673584ec0d92fd368f39e38a2af30cb4ba03e3402e7927c013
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
          startedAt: "2026-12-30T04:58:56Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.18
    podIPs:
    - ip: 10.128.0.18
    qosClass: Burstable
    startTime: "2026-12-30T04:58:56Z"
- apiVersion: v1
  kind: Pod
  metadata:
    creationTimestamp: "2026-12-30T04:58:56Z"
    generateName: web-west-eb727-565f684649-
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649-cqr4g
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: ReplicaSet
      name: web-west-eb727-565f684649
      uid: eaf9ae8d-b2f7-4577-8052-6f36cbccd29a
    resourceVersion: "394"
    uid: da6e8b67-6190-4414-9aaa-70d796671fc9
  spec:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - key: region
              operator: In
              values:
              - west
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
        name: kube-api-access-8fltz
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
    - key: spot
      operator: Exists
    - effect: NoExecute
      key: node.kubernetes.io/not-ready
      operator: Exists
      tolerationSeconds: 300
    - effect: NoExecute
      key: node.kubernetes.io/unreachable
      operator: Exists
      tolerationSeconds: 300
    volumes:
    - name: kube-api-access-8fltz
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
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: ContainersReady
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: Initialized
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: Ready
    - lastProbeTime: null
      lastTransitionTime: "2026-12-30T04:58:56Z"
      status: "True"
      type: PodScheduled
    containerStatuses:
    - allocatedResources:
        cpu: 100m
      containerID: kwok://3a78375c421b4f13f6bf518b58f179156078f2385af00b93e6b3790992fadd1d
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
          startedAt: "2026-12-30T04:58:56Z"
    observedGeneration: 1
    phase: Running
    podIP: 10.128.0.15
    podIPs:
    - ip: 10.128.0.15
    qosClass: Burstable
    startTime: "2026-12-30T04:58:56Z"
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]}}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-30T04:58:56Z"
    generation: 3
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: east
      pod-template-hash: 6648c5bd65
      serving: "true"
    name: web-east-dad29-6648c5bd65
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-east-dad29
      uid: b7597d06-d052-4a5b-a234-e2ca4a58378e
    resourceVersion: "454"
    uid: 0ce7ce9e-0fff-4c63-8d9a-f58213bb1255
  spec:
    replicas: 0
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
        pod-template-hash: 6648c5bd65
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: east
          pod-template-hash: 6648c5bd65
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v1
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
  status:
    observedGeneration: 3
    replicas: 0
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.kruise.io/subset-patch: '{"spec":{"containers":[{"env":[{"name":"REGION","value":"east"}],"name":"app"}]}}'
      apps.tack.dev/written: '{"revision":"web-dfa4b684c7","podRevision":"web-dfa4b684c7","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["east"]}]},"updatedAt":"2026-12-30T04:58:56Z","updatedSize":2}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "2"
    creationTimestamp: "2026-12-30T04:58:57Z"
    generation: 2
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-dfa4b684c7
      apps.kruise.io/subset-name: east
      pod-template-hash: 74ffc665fb
      serving: "true"
    name: web-east-dad29-74ffc665fb
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-east-dad29
      uid: b7597d06-d052-4a5b-a234-e2ca4a58378e
    resourceVersion: "446"
    uid: ea168aef-3a67-40ef-a6f9-18a8a0d0b51c
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: east
        pod-template-hash: 74ffc665fb
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-dfa4b684c7
          apps.kruise.io/subset-name: east
          pod-template-hash: 74ffc665fb
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - east
        containers:
        - env:
          - name: REGION
            value: east
          image: v2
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
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 2
    readyReplicas: 2
    replicas: 2
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    annotations:
      apps.tack.dev/written: '{"revision":"web-bedcefd21a","podRevision":"web-bedcefd21a","nodeSelectorTerm":{"matchExpressions":[{"key":"region","operator":"In","values":["west"]}]},"tolerations":[{"key":"spot","operator":"Exists"}]}'
      deployment.kubernetes.io/desired-replicas: "2"
      deployment.kubernetes.io/max-replicas: "3"
      deployment.kubernetes.io/revision: "1"
    creationTimestamp: "2026-12-30T04:58:56Z"
    generation: 1
    labels:
      app: app
      apps.kruise.io/controller-revision-hash: web-bedcefd21a
      apps.kruise.io/subset-name: west
      pod-template-hash: 565f684649
      serving: "true"
    name: web-west-eb727-565f684649
    namespace: test-dnpbl
    ownerReferences:
    - apiVersion: apps/v1
      blockOwnerDeletion: true
      controller: true
      kind: Deployment
      name: web-west-eb727
      uid: cd4ee436-a2fd-4811-92c9-29d30da01b34
    resourceVersion: "400"
    uid: eaf9ae8d-b2f7-4577-8052-6f36cbccd29a
  spec:
    replicas: 2
    selector:
      matchLabels:
        app: app
        apps.kruise.io/subset-name: west
        pod-template-hash: 565f684649
    template:
      metadata:
        labels:
          app: app
          apps.kruise.io/controller-revision-hash: web-bedcefd21a
          apps.kruise.io/subset-name: west
          pod-template-hash: 565f684649
          serving: "true"
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - key: region
                  operator: In
                  values:
                  - west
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
        tolerations:
        - key: spot
          operator: Exists
  status:
    availableReplicas: 2
    fullyLabeledReplicas: 2
    observedGeneration: 1
    readyReplicas: 2
    replicas: 2
story: A person has paused the rollout after the first Deployment.
time: "2026-12-30T04:58:58Z"
