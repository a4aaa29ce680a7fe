# The agents' port over TLS, through the Gateway API. The admin port is never exposed.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: canteen
spec:
  gatewayClassName: public # Use your own class.
  listeners:
    - name: https
      protocol: HTTPS
      port: 443
      hostname: canteen.example.com
      tls:
        certificateRefs: [{name: canteen-tls}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: canteen
spec:
  parentRefs: [{name: canteen, sectionName: https}]
  rules:
    - backendRefs: [{name: canteen, port: 8080}]
      timeouts: {request: 120s} # A submit makes several calls, of up to 30 s each by default.
