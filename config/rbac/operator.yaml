apiVersion: v1
kind: ServiceAccount
metadata:
  name: convoy-operator
  namespace: convoy-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: convoy-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: convoy-operator}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: convoy-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: convoy-operator
  namespace: convoy-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: convoy-operator}
subjects:
  - {kind: ServiceAccount, name: convoy-operator, namespace: convoy-system}
