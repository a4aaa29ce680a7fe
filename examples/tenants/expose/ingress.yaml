# The agents' port over TLS, through an Ingress. The admin port is never exposed.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: canteen
spec:
  ingressClassName: public # Use your own class. It must refuse plain HTTP, which would expose tokens.
  tls:
    - hosts: [canteen.example.com]
      secretName: canteen-tls
  rules:
    - host: canteen.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: canteen, port: {name: mcp}}
