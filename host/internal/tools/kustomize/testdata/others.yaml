# What the pod template and the workloads refer to.
apiVersion: v1
kind: Service
metadata: {name: service}
spec: {selector: {app: db}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: account}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: shared}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: fast}
