# Teaches kustomize Tack's kinds. docs/moving.md says how to use it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
# The order matters: see builtin/kustomization.yaml.
components: [builtin, tack]
