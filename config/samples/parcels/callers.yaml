# kubectl create token parcels-agent --audience convoy.dev/NAMESPACE/parcels
apiVersion: v1
kind: ServiceAccount
metadata:
  name: parcels-agent
automountServiceAccountToken: false
