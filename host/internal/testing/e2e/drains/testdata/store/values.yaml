image: store:1
zones: [a, b, c]
# Pods in each zone.
replicas: 2
podManagementPolicy: OrderedReady
updateStrategy:
  type: RollingUpdate
nodeSelector: {}
podAnnotations: {}
