apiVersion: v1
kind: ServiceAccount
metadata:
  name: convoy-operator
  namespace: {{ toJson .Release.Namespace }}
{{ .Files.Get "rbac/role.yaml" }}
{{- range .Values.watchNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy-operator
  namespace: {{ toJson . }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-operator}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: {{ toJson $.Release.Namespace }}}
{{- else }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: convoy-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-operator}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: {{ toJson .Release.Namespace }}}
{{- end }}
---
# These are the only permissions that cannot be granted within a namespace.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: convoy-webhook
rules:
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- if not .Values.certManager }}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [convoy], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: convoy-webhook
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-webhook}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: {{ toJson .Release.Namespace }}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: convoy-operator-self
  namespace: {{ toJson .Release.Namespace }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
  - {apiGroups: [""], resources: [serviceaccounts/token], resourceNames: [convoy-operator], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  {{- if not .Values.certManager }}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [convoy-webhook-tls], verbs: [get, update]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy-operator-self
  namespace: {{ toJson .Release.Namespace }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: convoy-operator-self}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: {{ toJson .Release.Namespace }}}
