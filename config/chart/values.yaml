# The operator's image, which the gateways also run.
image: localhost/convoy:dev
imagePullPolicy: IfNotPresent
# For example, [{name: registry}]. Each station's namespace needs Secrets with the same names.
imagePullSecrets: []

# Every replica serves the admission webhook, and the elected leader reconciles.
replicas: 2
resources:
  requests: {cpu: 50m, memory: 128Mi}
nodeSelector: {}
tolerations: []
priorityClassName: ""

# The namespaces in which the operator runs stations. They must exist. Defaults to all namespaces.
watchNamespaces: []

# The pods that may reach each gateway's admin port to scrape its metrics. If namespace is empty,
# no scraper is allowed.
metricsScraper:
  namespace: ""
  podLabels: {}

# The OTLP/HTTP endpoint that gateways send traces to, such as http://collector.monitoring:4318.
tracesEndpoint: ""

# If true, cert-manager issues the webhook's certificate. By default, the operator issues it.
certManager: false
