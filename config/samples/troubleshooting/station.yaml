# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a single
# caller named "local" under `convoy run`.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: troubleshooting
spec:
  upstreams:
    - name: network
      mcp:
        url: http://troubleshooting-tools:8080/troubleshooting
