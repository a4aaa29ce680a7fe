# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a single
# caller named "local" under `convoy run`.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: retail
spec:
  upstreams:
    - name: shop
      mcp:
        url: http://retail-tools:8080/retail
  selection:
    parts:
      - {name: default-address, kinds: [default-address], maxItems: 1}
