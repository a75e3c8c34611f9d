# A custom OpenAPI schema replaces kustomize's built-in one, so that a patch of a
# Deployment would drop its other containers. Kustomize keeps both only if it has
# already read an object of a kind that it does not know. This transformer is such
# an object, and changes nothing.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
transformers:
- |
  apiVersion: builtin
  kind: AnnotationsTransformer
  metadata: {name: keep-builtin-schema}
