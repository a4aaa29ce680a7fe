# A station in front of a REST server, which does not speak MCP.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: parcels
spec:
  upstreams:
    - name: carrier
      openAPI:
        url: http://parcels-tools:8080/parcels
        document: http://parcels-tools:8080/parcels/openapi.yaml
  selection:
    parts:
      - {name: slot, kinds: [delivery-slot], maxItems: 1}
      - {name: notice, kinds: [delivery-notice], maxItems: 1}
