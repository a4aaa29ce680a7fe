# kubectl create token shop-agent --audience convoy.dev/NAMESPACE/retail
apiVersion: v1
kind: ServiceAccount
metadata:
  name: shop-agent
automountServiceAccountToken: false
