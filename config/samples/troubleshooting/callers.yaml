# kubectl create token troubleshooting-agent --audience convoy.dev/NAMESPACE/troubleshooting
apiVersion: v1
kind: ServiceAccount
metadata:
  name: troubleshooting-agent
automountServiceAccountToken: false
