{{- /* An old CRD drops the fields that a new manager writes, without an error, and an upgrade installs no CRD. */ -}}
{{- if .Values.checkCRDs }}
{{- $upgrading := and .Release.IsUpgrade (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "plugins.apps.tack.dev") }}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
{{- $own := $.Files.Get $path | fromYaml }}
{{- $live := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" $own.metadata.name }}
{{- if and $upgrading (not $live) (eq $own.spec.names.kind "RolloutPolicy") }}
{{- fail (printf "the cluster lacks CRD %s; first run: helm show crds CHART | kubectl apply --server-side --force-conflicts -f -" $own.metadata.name) }}
{{- else if and $live (ne (toJson $live.spec.versions) (toJson $own.spec.versions)) }}
{{- fail (printf "CRD %s in the cluster is not this chart's; first run: helm show crds CHART | kubectl apply --server-side --force-conflicts -f -" $own.metadata.name) }}
{{- end }}
{{- end }}
{{- end }}
