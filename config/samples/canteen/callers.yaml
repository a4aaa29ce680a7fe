# kubectl create token company-agent --audience convoy.dev/NAMESPACE/canteen
apiVersion: v1
kind: ServiceAccount
metadata:
  name: company-agent
automountServiceAccountToken: false
