{{- /* The CRDs are templates so that helm upgrade updates them. An uninstall keeps them, because deleting a CRD deletes every tenant's objects. */ -}}
{{- $keep := "\n  annotations:\n    helm.sh/resource-policy: keep\n" -}}
{{ .Files.Get "crd/bases/convoy.dev_stations.yaml" | replace "\n  annotations:\n" $keep }}
{{- .Files.Get "crd/bases/convoy.dev_skills.yaml" | replace "\n  annotations:\n" $keep }}
{{- .Files.Get "crd/bases/convoy.dev_playbooks.yaml" | replace "\n  annotations:\n" $keep }}
