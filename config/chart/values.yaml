# The operator's image, which the gateways run too.
image: localhost/convoy:dev
imagePullPolicy: IfNotPresent
# Such as [{name: registry}]. Gateways look for the same names in their own namespaces.
imagePullSecrets: []

# Every replica serves admission, and one reconciles.
replicas: 2
resources:
  requests: {cpu: 50m, memory: 128Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""

# The namespaces whose stations are run. They must exist. With none, it is every namespace.
watchNamespaces: []

# The pods that may reach each gateway's admin port for its metrics. With no namespace, none may.
metricsScraper:
  namespace: ""
  podLabels: {}

# Where gateways send traces, over OTLP/HTTP, such as http://collector.monitoring:4318.
tracesEndpoint: ""

# Have cert-manager issue the webhook's certificate, which the operator otherwise does itself.
certManager: false
