# With no auth, a cluster admits the service accounts of this namespace, and `convoy run` admits
# one caller, "local".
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
