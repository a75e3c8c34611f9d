# "make generate" writes these two files from the CRDs.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
openapi: {path: openapi.yaml}
configurations: [fields.yaml]
