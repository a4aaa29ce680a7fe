---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: stations.convoy.dev
spec:
  group: convoy.dev
  names:
    categories:
    - convoy
    kind: Station
    listKind: StationList
    plural: stations
    singular: station
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.guidance.maxMode
      name: Mode
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Calibrated")].status
      name: Calibrated
      type: string
    - jsonPath: .status.skills
      name: Skills
      type: integer
    - jsonPath: .status.playbooks
      name: Playbooks
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    - jsonPath: .status.url
      name: URL
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Station is one tool endpoint for agents. The operator runs a gateway for it, which serves the
          Skills and upholds the Playbooks that name it.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: spec says which tool servers the station fronts, who may
              call it, and how far its model may act.
            properties:
              audit:
                default: {}
                description: audit says what the log keeps. Writes, refusals and journeys
                  are always logged.
                properties:
                  arguments:
                    description: |-
                      arguments keeps each call's arguments in its entry, and the values that a guard read when it refused.
                      Both may hold personal data.
                    type: boolean
                  reads:
                    description: reads logs every read too.
                    type: boolean
                  retention:
                    default: 2160h
                    description: retention is how long an entry is kept.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              auth:
                description: |-
                  auth says who may call. With nothing written, the service accounts of the station's own
                  namespace may.
                properties:
                  anonymous:
                    description: anonymous makes a request with no token the caller
                      "anonymous". A bad token is still refused.
                    type: boolean
                  oidc:
                    description: oidc admits the signed tokens of an OpenID Connect
                      issuer.
                    properties:
                      audience:
                        description: audience must be among a token's aud. Give each
                          station its own, or one's tokens open another.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      groupsClaim:
                        default: groups
                        description: |-
                          groupsClaim is the claim that holds $caller.groups. Dots reach into objects, as in
                          realm_access.roles. Groups that start with system: are the cluster's, and are left out.
                        maxLength: 253
                        type: string
                      issuer:
                        description: |-
                          issuer is the URL that its tokens name as iss, exactly. It is https, unless it is on loopback,
                          on a private address or in the cluster.
                        maxLength: 2048
                        type: string
                    required:
                    - audience
                    - issuer
                    type: object
                  serviceAccounts:
                    description: |-
                      serviceAccounts admits Kubernetes service account tokens whose audience is
                      convoy.dev/<namespace>/<station>.
                    properties:
                      namespaces:
                        description: namespaces are those whose service accounts may
                          call. Absent, it is the station's own.
                        items:
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  tokens:
                    description: tokens admits static bearer tokens.
                    items:
                      description: Token is a caller with a static bearer token.
                      properties:
                        groups:
                          description: groups are the caller's $caller.groups.
                          items:
                            type: string
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: name is the caller's $caller.id. Two alike
                            are refused with DuplicateName.
                          pattern: ^[a-zA-Z0-9][-_.a-zA-Z0-9]{0,62}$
                          type: string
                        secretKeyRef:
                          description: secretKeyRef holds the token. It is read again
                            when the Secret changes.
                          properties:
                            key:
                              description: key is the entry of the Secret's data.
                              maxLength: 253
                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                              type: string
                            name:
                              description: name is the Secret's name.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - key
                          - name
                          type: object
                      required:
                      - name
                      - secretKeyRef
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              calibration:
                default: {}
                description: calibration says what the model must prove before it
                  acts.
                properties:
                  confidence:
                    default: 0.95
                    description: |-
                      confidence is how sure that proof is: a model below precision passes with a chance of at most
                      1 - confidence.
                    maximum: 0.9999
                    minimum: 0.5
                    type: number
                  control:
                    description: |-
                      control is the share of rooms that stay in observe after promotion, so that evidence keeps
                      coming for the next model. Absent, none do.
                    maximum: 1
                    minimum: 0
                    type: number
                  minRooms:
                    default: 100
                    description: minRooms is how many rooms must have a decision that
                      judges the model.
                    format: int32
                    minimum: 1
                    type: integer
                  precision:
                    default: 0.9
                    description: precision is the share of its openings that the model
                      must be proved to get right.
                    maximum: 0.9999
                    minimum: 0.5
                    type: number
                  promotion:
                    default: automatic
                    description: |-
                      promotion is what the station waits for before it leaves observe. With automatic, it is the
                      Calibrated condition. With approved, it is also the annotation convoy.dev/approve: enforce.
                      With unchecked, it is nothing: the model acts unproved, which is for development.
                    enum:
                    - automatic
                    - approved
                    - unchecked
                    type: string
                  retention:
                    default: 720h
                    description: retention is how long a decision is kept, with its
                      request's text. A proof outlasts its texts.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  settleAfter:
                    default: 30m
                    description: |-
                      settleAfter is how long a room must be quiet for its conversation to count as over. A caller
                      under rooms.fallback then gets a new room, if nothing is open or pending.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              events:
                description: events says who may post automation events. Absent, nobody
                  may.
                properties:
                  profiles:
                    description: |-
                      profiles are those that may POST /events. One that the station lacks is refused with
                      UnknownProfile.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              guidance:
                default: {}
                description: guidance turns the model's scores into actions.
                properties:
                  enforce:
                    default: 0.85
                    description: enforce is the score from which the model opens a
                      playbook.
                    type: number
                  margin:
                    default: 0.05
                    description: margin is how close two playbooks at or above enforce
                      must be for both to be only suggested.
                    type: number
                  maxMode:
                    default: enforce
                    description: |-
                      maxMode is a ceiling on what the model may do. The mode in force is status.guidance.maxMode,
                      which stays observe until the station is Calibrated.
                    enum:
                    - observe
                    - suggest
                    - enforce
                    type: string
                  suggest:
                    default: 0.5
                    description: suggest is the score from which a candidate is shown
                      to the agent.
                    type: number
                type: object
              language:
                default: en
                description: language is the language of every sentence that the gateway
                  says to agents.
                enum:
                - en
                - fr
                type: string
              perCaller:
                default: {}
                description: perCaller bounds each caller's rate and number of rooms.
                properties:
                  callsPerSecond:
                    default: 10000
                    description: |-
                      callsPerSecond is a caller's rate of tool calls and events, on each replica. Five seconds' worth
                      may come at once.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  rooms:
                    default: 2000000
                    description: rooms is how many rooms a caller may have. Each counts
                      until it has been idle for rooms.idleTimeout.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              profiles:
                description: |-
                  profiles name groups of callers, for Skills and Playbooks to refer to. A caller has each
                  profile whose when is true.
                items:
                  description: Profile is a named group of callers.
                  properties:
                    name:
                      description: name is what Skills and Playbooks list. Two alike
                        are refused with DuplicateName.
                      maxLength: 63
                      minLength: 1
                      type: string
                    when:
                      description: |-
                        when is an expression over $caller, such as "'staff' in $caller.groups". A caller for whom it
                        cannot be evaluated lacks the profile.
                      type: string
                  required:
                  - name
                  - when
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              publicURL:
                description: |-
                  publicURL is where hosts reach the gateway, such as https://agents.example.com/canteen. With
                  auth.oidc, the gateway names it to hosts that sign in. Absent, it is http:// and the request's Host.
                maxLength: 2048
                type: string
              ranker:
                description: ranker configures the model. Absent, it is the built-in
                  one, which needs nothing.
                properties:
                  embeddings:
                    description: |-
                      embeddings adds the vectors of a sentence-embedding server to the model's features. That
                      server is sent the text of each request.
                    properties:
                      model:
                        description: |-
                          model is the name that the server knows its model by. A change of it, or of url, replaces the
                          station's model, which must then be proved again.
                        maxLength: 253
                        minLength: 1
                        type: string
                      secretKeyRef:
                        description: secretKeyRef holds the bearer token for the server.
                          Absent, none is sent.
                        properties:
                          key:
                            description: key is the entry of the Secret's data.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          name:
                            description: name is the Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      timeout:
                        default: 1s
                        description: timeout is how long a request waits for its vector.
                          Past it, the band is observe.
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                        type: string
                      url:
                        description: url is the whole address that is posted to, such
                          as http://embedder:8080/v1/embeddings.
                        maxLength: 2048
                        type: string
                    required:
                    - model
                    - url
                    type: object
                type: object
              rooms:
                default: {}
                description: rooms says how conversations are told apart, and how
                  long they last.
                properties:
                  fallback:
                    default: none
                    description: |-
                      fallback says what happens to a request that names no room. With none, it is refused with
                      RoomMissing. With stateless, it is served if it is a read or an immediate write that no playbook,
                      dependency, offer, approval, confirmation or rule on a room's data concerns. With caller, each
                      caller is taken for one person and has one room.
                    enum:
                    - none
                    - stateless
                    - caller
                    type: string
                  idleTimeout:
                    default: 24h
                    description: |-
                      idleTimeout is how long a quiet room is kept. Then its journey ends, and its facts and unsent
                      lines are dropped.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              runtime:
                description: runtime places and sizes the gateway's pods.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: nodeSelector is the pods' node selector.
                    type: object
                  replicas:
                    description: |-
                      replicas is how many gateways run. Absent, it is 1. More are refused with Invalid, unless
                      storage is postgres.
                    format: int32
                    maximum: 16
                    minimum: 1
                    type: integer
                  resources:
                    description: |-
                      resources are the gateway container's requests and limits. With none, it requests 50m of CPU.
                      Unless a memory request or limit is given, it requests 512Mi, which covers the largest training.
                    properties:
                      limits:
                        description: limits are the most that each gateway may use.
                        properties:
                          cpu:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is in cores, such as 500m.
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is in bytes, such as 1Gi.
                            x-kubernetes-int-or-string: true
                          memory:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is in bytes, such as 256Mi.
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: requests are what the scheduler sets aside for
                          each gateway.
                        properties:
                          cpu:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is in cores, such as 500m.
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is in bytes, such as 1Gi.
                            x-kubernetes-int-or-string: true
                          memory:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is in bytes, such as 256Mi.
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: tolerations are the pods' tolerations.
                    items:
                      description: |-
                        The pod this Toleration is attached to tolerates any taint that matches
                        the triple <key,value,effect> using the matching operator <operator>.
                      properties:
                        effect:
                          description: |-
                            Effect indicates the taint effect to match. Empty means match all taint effects.
                            When specified, allowed values are NoSchedule, PreferNoSchedule and NoExecute.
                          type: string
                        key:
                          description: |-
                            Key is the taint key that the toleration applies to. Empty means match all taint keys.
                            If the key is empty, operator must be Exists; this combination means to match all values and all keys.
                          type: string
                        operator:
                          description: |-
                            Operator represents a key's relationship to the value.
                            Valid operators are Exists, Equal, Lt, and Gt. Defaults to Equal.
                            Exists is equivalent to wildcard for value, so that a pod can
                            tolerate all taints of a particular category.
                            Lt and Gt perform numeric comparisons (requires feature gate TaintTolerationComparisonOperators).
                          type: string
                        tolerationSeconds:
                          description: |-
                            TolerationSeconds represents the period of time the toleration (which must be
                            of effect NoExecute, otherwise this field is ignored) tolerates the taint. By default,
                            it is not set, which means tolerate the taint forever (do not evict). Zero and
                            negative values will be treated as 0 (evict immediately) by the system.
                          format: int64
                          type: integer
                        value:
                          description: |-
                            Value is the taint value the toleration matches to.
                            If the operator is Exists, the value should be empty, otherwise just a regular string.
                          type: string
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              selection:
                default: {}
                description: selection shapes the list of writes that a room stages
                  before it submits them.
                properties:
                  confirmation:
                    default: agent
                    description: |-
                      confirmation says whose word sends a write. With agent, submit_selection is enough. With person,
                      the host must also ask its user, by MCP elicitation or the widget, for immediate writes too; a
                      host that cannot is refused with ConfirmationNeeded.
                    enum:
                    - agent
                    - person
                    type: string
                  parts:
                    description: parts bound how many lines of some kinds a selection
                      may hold.
                    items:
                      description: Part is a share of the selection with room for
                        so many lines.
                      properties:
                        kinds:
                          description: |-
                            kinds are the kinds of line that the part holds. A kind is in one part at most, and one that
                            no Skill has is refused with UnknownKind.
                          items:
                            type: string
                          maxItems: 100
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        maxItems:
                          description: |-
                            maxItems is how many lines fit. With 1, a new line replaces the pending one. With more, a line
                            too many is refused with PartFull.
                          format: int32
                          maximum: 200
                          minimum: 1
                          type: integer
                        name:
                          description: name names the part in refusals.
                          maxLength: 63
                          minLength: 1
                          type: string
                      required:
                      - kinds
                      - maxItems
                      - name
                      type: object
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              storage:
                description: storage holds the rooms, the log and the evidence. Absent,
                  it is a volume of 1Gi.
                properties:
                  postgres:
                    description: postgres keeps it in PostgreSQL, which several replicas
                      can share.
                    properties:
                      secretKeyRef:
                        description: |-
                          secretKeyRef holds the connection string, such as postgres://user:password@host/database. It
                          is read again for each new connection.
                        properties:
                          key:
                            description: key is the entry of the Secret's data.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          name:
                            description: name is the Secret's name.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                    required:
                    - secretKeyRef
                    type: object
                  volume:
                    description: volume keeps it in SQLite, on a volume claim that
                      outlives the Station.
                    properties:
                      size:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: size is the claim's size. Absent, it is 1Gi.
                          It can grow where the storage class allows.
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: |-
                          storageClassName is the claim's class, read when the claim is made. Absent, it is the
                          cluster's default.
                        maxLength: 253
                        type: string
                    type: object
                type: object
              upstreams:
                description: upstreams are the tool servers. Only the tools that a
                  Skill names can be reached.
                items:
                  description: Upstream is a tool server. It has exactly one of mcp
                    and openAPI.
                  properties:
                    failedWhen:
                      description: |-
                        failedWhen is the default failedWhen of the submit calls that go to this server: an expression
                        over $response and $error that is true of an answer after which the call had no effect, such as
                        $error.code == -32603.
                      type: string
                    headers:
                      description: headers are sent with every request. The caller's
                        own token never is.
                      items:
                        description: Header is an HTTP header whose value is kept
                          in a Secret.
                        properties:
                          name:
                            description: name is the header's name, such as Authorization.
                            pattern: ^[-_a-zA-Z0-9]{1,128}$
                            type: string
                          secretKeyRef:
                            description: |-
                              secretKeyRef holds the header's whole value, such as "Bearer abc". It is read again when the
                              Secret changes.
                            properties:
                              key:
                                description: key is the entry of the Secret's data.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: name is the Secret's name.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            required:
                            - key
                            - name
                            type: object
                        required:
                        - name
                        - secretKeyRef
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    mcp:
                      description: mcp reaches a server that speaks MCP over Streamable
                        HTTP.
                      properties:
                        session:
                          description: |-
                            session says who shares a session of a stateful server. With room, each room has its own, so
                            that no conversation sees another's state. With shared, all rooms and callers use one.
                            Defaults to room.
                          enum:
                          - room
                          - shared
                          type: string
                        url:
                          description: url is the server's endpoint, such as http://kitchen:8080/mcp.
                          maxLength: 2048
                          type: string
                      required:
                      - url
                      type: object
                    name:
                      description: name is what a Skill's calls give as their upstream.
                        Two alike are refused with DuplicateName.
                      pattern: ^[a-zA-Z0-9][-_a-zA-Z0-9]{0,62}$
                      type: string
                    openAPI:
                      description: |-
                        openAPI reaches a REST server that an OpenAPI 3 document describes. A tool is an operationId,
                        and its arguments are path.*, query.*, header.* and body.*.
                      properties:
                        document:
                          description: |-
                            document is the URL of the OpenAPI 3 document, in JSON or YAML. It gets the upstream's headers
                            only if it has the scheme, host and port of url. No $ref out of it is followed.
                          maxLength: 2048
                          type: string
                        url:
                          description: |-
                            url is the base that each operation's path follows, such as http://orders:8080/v1. The
                            document's own servers are not used.
                          maxLength: 2048
                          type: string
                      required:
                      - document
                      - url
                      type: object
                    timeout:
                      default: 30s
                      description: timeout bounds each call. A write that times out
                        may have arrived, so its outcome is unknown.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says what is being served, and what the model has
              proved.
            properties:
              conditions:
                description: |-
                  conditions say whether the object is accepted and served, and if not, why. Accepted is true if
                  the compiler refuses nothing in it, and Ready if this generation is being served.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              guidance:
                description: guidance says how far the model may act, and on what
                  evidence.
                properties:
                  doors:
                    description: doors has the evidence at each place where the model
                      may open a playbook.
                    items:
                      description: DoorStatus counts the decisions that judge the
                        model at one door.
                      properties:
                        awaiting:
                          description: awaiting is how many of the wrong ones have
                            no label yet.
                          format: int64
                          type: integer
                        door:
                          description: door is seek_guidance or write.
                          type: string
                        right:
                          description: right is how many decisions in the enforce
                            band agree with their label.
                          format: int64
                          type: integer
                        rooms:
                          description: rooms is how many rooms have a judging decision,
                            in any band.
                          format: int64
                          type: integer
                        wrong:
                          description: wrong is how many decisions in the enforce
                            band have another label, or none.
                          format: int64
                          type: integer
                      required:
                      - awaiting
                      - door
                      - right
                      - rooms
                      - wrong
                      type: object
                    maxItems: 2
                    type: array
                    x-kubernetes-list-map-keys:
                    - door
                    x-kubernetes-list-type: map
                  maxMode:
                    description: |-
                      maxMode is the mode in force. It is observe until the station is Calibrated, and then
                      spec.guidance.maxMode, unless spec.calibration.promotion says otherwise. It never rises while
                      the gateway does not answer.
                    enum:
                    - observe
                    - suggest
                    - enforce
                    type: string
                  message:
                    description: message says the same in a sentence, with what to
                      do next.
                    type: string
                  reason:
                    description: |-
                      reason says why the mode is what it is: that of the Calibrated condition, or Ceiling,
                      AwaitingApproval, Unchecked or NotObserved.
                    type: string
                type: object
              observedGeneration:
                description: |-
                  observedGeneration is the generation that the conditions speak of. It is -1 until the
                  controller has seen the object.
                format: int64
                type: integer
              playbooks:
                description: playbooks is how many Playbooks the bundle in service
                  holds.
                format: int32
                type: integer
              revision:
                description: revision names the bundle in service. Each entry of the
                  audit log carries one.
                type: string
              skills:
                description: skills is how many Skills the bundle in service holds.
                format: int32
                type: integer
              url:
                description: url is where agents inside the cluster reach the station
                  over MCP.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
