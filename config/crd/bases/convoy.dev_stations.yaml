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
          Skills and enforces the Playbooks that name the Station.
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
            description: spec says which tool servers are behind the station, who
              may call it, and how much its model may do.
            properties:
              audit:
                default: {}
                description: audit says what the audit log keeps. Writes, refusals
                  and journeys (runs of a playbook) are always logged.
                properties:
                  arguments:
                    description: |-
                      arguments stores each call's arguments in its log entry, and also the values that a guard
                      read when it refused the call. Both may contain personal data. Defaults to false.
                    type: boolean
                  reads:
                    description: reads also logs every read. Defaults to false.
                    type: boolean
                  record:
                    description: |-
                      record keeps each call, its caller, its time and the tool servers' answers, so that convoy
                      replay can show what a change would have refused. Redacted values are left out, but the rest
                      may contain personal data. Recordings are kept for retention, and are deleted when their
                      caller is erased. Defaults to false.
                    type: boolean
                  retention:
                    default: 2160h
                    description: retention is how long a log entry or a recording
                      is kept. Defaults to 2160h (90 days).
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              auth:
                description: |-
                  auth says who may call the station. By default, the service accounts of the Station's
                  namespace may call it.
                properties:
                  anonymous:
                    description: |-
                      anonymous accepts a request that has no token, as the caller "anonymous". A request with an
                      invalid token is still refused. Defaults to false.
                    type: boolean
                  oidc:
                    description: oidc accepts the signed tokens of an OpenID Connect
                      issuer.
                    properties:
                      audience:
                        description: |-
                          audience must be one of the values of a token's aud claim. Use a different audience for each
                          station, or a token for one station will also work on another.
                        maxLength: 2048
                        minLength: 1
                        type: string
                      caRef:
                        description: |-
                          caRef selects certificate authorities that the gateway trusts when it reads the issuer's keys,
                          in addition to the public ones.
                        properties:
                          configMap:
                            description: configMap is the name of a ConfigMap in the
                              Station's namespace.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                          key:
                            default: ca.crt
                            description: key is the key in the ConfigMap's data. Defaults
                              to ca.crt.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                        required:
                        - configMap
                        type: object
                      groupsClaim:
                        default: groups
                        description: |-
                          groupsClaim is the claim that supplies $caller.groups. Use dots for a nested claim, as in
                          realm_access.roles. Groups that start with "system:" belong to the cluster and are ignored.
                          Defaults to groups.
                        maxLength: 253
                        type: string
                      issuer:
                        description: |-
                          issuer is the issuer's URL, exactly as it appears in the iss claim of its tokens. It must use
                          https unless it is on loopback, on a private address or in the cluster; otherwise it is
                          refused with Invalid.
                        maxLength: 2048
                        type: string
                      proxy:
                        description: |-
                          proxy is the URL of an HTTP proxy through which the gateway reads the issuer's keys, such as
                          http://egress:3128. By default, a pod uses none.
                        maxLength: 2048
                        type: string
                      scopes:
                        description: |-
                          scopes lists the scopes that a host should ask for when it signs its user in. The gateway
                          names them in its challenge and its resource metadata, and does not check that a token has
                          them. By default, none is named.
                        items:
                          pattern: ^[!#-\[\]-~]{1,512}$
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                    required:
                    - audience
                    - issuer
                    type: object
                  serviceAccounts:
                    description: |-
                      serviceAccounts accepts Kubernetes service account tokens whose audience is
                      convoy.dev/<namespace>/<station>.
                    properties:
                      namespaces:
                        description: namespaces lists the namespaces whose service
                          accounts may call. Defaults to the Station's namespace.
                        items:
                          type: string
                        maxItems: 100
                        type: array
                        x-kubernetes-list-type: atomic
                    type: object
                  tokens:
                    description: tokens lists callers that authenticate with a static
                      bearer token.
                    items:
                      description: Token is a caller with a static bearer token.
                      properties:
                        groups:
                          description: groups lists the caller's groups, which expressions
                            read as $caller.groups. Defaults to none.
                          items:
                            type: string
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        name:
                          description: |-
                            name identifies the caller, and expressions read it as $caller.id. A name that is used twice
                            is refused with DuplicateName.
                          pattern: ^[a-zA-Z0-9][-_.a-zA-Z0-9]{0,62}$
                          type: string
                        secretKeyRef:
                          description: secretKeyRef selects the Secret key that holds
                            the token. The gateway reloads it when the Secret changes.
                          properties:
                            key:
                              description: key is the key in the Secret's data.
                              maxLength: 253
                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                              type: string
                            name:
                              description: |-
                                name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                change is denied with SecretForbidden.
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
                  may act.
                properties:
                  confidence:
                    default: 0.95
                    description: |-
                      confidence is the confidence level of the proof. A model whose true precision is below the
                      target passes with a probability of at most 1 - confidence. Defaults to 0.95.
                    maximum: 0.9999
                    minimum: 0.5
                    type: number
                  control:
                    description: |-
                      control is the fraction of rooms that stay in observe mode after promotion. This control
                      group keeps producing evidence for the next model. Defaults to 0.
                    maximum: 1
                    minimum: 0
                    type: number
                  minRooms:
                    default: 100
                    description: |-
                      minRooms is how many rooms must have a held-out decision, which is a decision that is used to
                      evaluate the model and not to train it. Defaults to 100.
                    format: int32
                    minimum: 1
                    type: integer
                  precision:
                    default: 0.9
                    description: |-
                      precision is the target that the model must be proved to reach: of the playbooks that it
                      would open, or of the methods that it would pick, the fraction that are right. Defaults to 0.9.
                    maximum: 0.9999
                    minimum: 0.5
                    type: number
                  promotion:
                    default: automatic
                    description: |-
                      promotion says what the station needs before it leaves observe mode. With automatic, it needs
                      the Calibrated condition. With approved, it also needs the annotation convoy.dev/approve:
                      enforce. With unchecked, it needs nothing and the model acts without proof, which is meant
                      for development. Defaults to automatic.
                    enum:
                    - automatic
                    - approved
                    - unchecked
                    type: string
                  retention:
                    default: 720h
                    description: |-
                      retention is how long a decision of the model is kept, together with the text of its request.
                      A proof stays valid after its texts are deleted. Defaults to 720h (30 days).
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  settleAfter:
                    default: 30m
                    description: |-
                      settleAfter is how long a room must be idle before its conversation counts as finished. A
                      caller that relies on rooms.fallback then gets a new room, unless something is still open or
                      pending. Defaults to 30m.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              events:
                description: events says who may post automation events. By default,
                  nobody may.
                properties:
                  profiles:
                    description: |-
                      profiles lists the profiles that may POST /events. A profile that the Station does not define
                      is refused with UnknownProfile. By default, nobody may.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              guidance:
                default: {}
                description: |-
                  guidance says what the gateway does with the scores of the model, which ranks playbooks and
                  skills for each request.
                properties:
                  enforce:
                    default: 0.85
                    description: |-
                      enforce is the lowest score at which the model opens a playbook or picks a method. A value below
                      suggest or above 1 is refused with Thresholds. Defaults to 0.85.
                    type: number
                  margin:
                    default: 0.05
                    description: |-
                      margin handles ties. If two playbooks or two methods both score at least enforce, and their scores
                      are within margin of each other, both are only suggested. A value outside 0 to 1 is refused with
                      Thresholds. Defaults to 0.05.
                    type: number
                  maxMode:
                    default: enforce
                    description: |-
                      maxMode is the most that the model may do: only record its decisions (observe), show
                      candidates to the agent (suggest), or open playbooks and pick methods (enforce). The current mode is in
                      status.guidance.maxMode, which stays observe until the station is Calibrated. Each task under
                      choose: clm has its own in status.guidance.choices. Defaults to enforce.
                    enum:
                    - observe
                    - suggest
                    - enforce
                    type: string
                  suggest:
                    default: 0.5
                    description: |-
                      suggest is the lowest score at which a candidate is shown to the agent. It must be above 0
                      and at most enforce, or it is refused with Thresholds. Defaults to 0.5.
                    type: number
                type: object
              language:
                default: en
                description: language is the language of every message that the gateway
                  sends to agents. Defaults to en.
                enum:
                - en
                - fr
                type: string
              perCaller:
                default: {}
                description: |-
                  perCaller limits each caller's rate of calls and number of rooms. A call over a limit is
                  refused with LimitExceeded.
                properties:
                  callsPerSecond:
                    default: 10000
                    description: |-
                      callsPerSecond limits each caller's rate of tool calls and events, on each replica. A burst
                      may be five times this number. A call over the limit is refused with LimitExceeded. Defaults to 10000.
                    format: int32
                    maximum: 1000000
                    minimum: 1
                    type: integer
                  rooms:
                    default: 2000000
                    description: |-
                      rooms limits how many rooms each caller may have. A room counts until it has been idle for
                      rooms.idleTimeout. A call over the limit is refused with LimitExceeded. Defaults to 2000000.
                    format: int32
                    minimum: 1
                    type: integer
                type: object
              profiles:
                description: |-
                  profiles defines named groups of callers that Skills and Playbooks can refer to. A caller has
                  every profile whose when is true.
                items:
                  description: Profile is a named group of callers.
                  properties:
                    name:
                      description: |-
                        name identifies the profile in Skills and Playbooks. A name that is used twice is refused
                        with DuplicateName.
                      maxLength: 63
                      minLength: 1
                      type: string
                    when:
                      description: |-
                        when is an expression over $caller, such as "'staff' in $caller.groups". A caller has the
                        profile if it is true, and does not if it is false or cannot be evaluated.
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
                  publicURL is the URL at which MCP hosts reach the gateway, such as
                  https://agents.example.com/canteen. With auth.oidc, the gateway advertises it to hosts that
                  sign in. Defaults to http:// followed by the request's Host header.
                maxLength: 2048
                type: string
              ranker:
                description: ranker configures the model. Defaults to the built-in
                  model, which needs no other service.
                properties:
                  embeddings:
                    description: |-
                      embeddings adds the vectors of a sentence embedding server to the model's features. The
                      gateway sends the text of each request to that server. By default, no such server is used.
                    properties:
                      model:
                        description: |-
                          model is the name of the embedding model on that server. Changing model or url replaces the
                          station's model, which must then be proved again.
                        maxLength: 253
                        minLength: 1
                        type: string
                      secretKeyRef:
                        description: |-
                          secretKeyRef selects the Secret key that holds the server's bearer token. By default, no
                          token is sent.
                        properties:
                          key:
                            description: key is the key in the Secret's data.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          name:
                            description: |-
                              name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                              change is denied with SecretForbidden.
                            maxLength: 253
                            pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                            type: string
                        required:
                        - key
                        - name
                        type: object
                      timeout:
                        default: 1s
                        description: |-
                          timeout is how long a request waits for its vector. After a timeout, the request gets the
                          observe band. Defaults to 1s.
                        pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                        type: string
                      url:
                        description: |-
                          url is the full URL that requests are posted to, such as http://embedder:8080/v1/embeddings.
                          A URL that is not http or https, or that contains credentials, is refused with Invalid.
                        maxLength: 2048
                        type: string
                    required:
                    - model
                    - url
                    type: object
                type: object
              rooms:
                default: {}
                description: |-
                  rooms says how conversations are told apart, and how long they are kept. A room is the state
                  of one conversation.
                properties:
                  fallback:
                    default: none
                    description: |-
                      fallback says what happens to a request that names no room. With none, it is refused with
                      RoomMissing. With stateless, it is served if it is a read or an immediate write that involves
                      no playbook, dependency, offer, approval, confirmation or rule on a room's data. With caller,
                      each caller is treated as one person and gets one room. Defaults to none.
                    enum:
                    - none
                    - stateless
                    - caller
                    type: string
                  idleTimeout:
                    default: 24h
                    description: |-
                      idleTimeout is how long an idle room is kept. After that, its journey ends, and its facts and
                      unsent lines are deleted. Defaults to 24h.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                type: object
              ruleSets:
                description: |-
                  ruleSets holds lookups, values and guards that several Skills share. A rule set applies only
                  to the Skills that list it.
                items:
                  description: |-
                    RuleSet is a group of rules that is written once. Its expressions are evaluated as part of each
                    Skill that lists it, so they can also read that Skill's other lookups and values.
                  properties:
                    guards:
                      description: guards are checked before the Skill's own guards.
                      items:
                        description: Guard is a condition that a call must meet.
                        properties:
                          check:
                            description: |-
                              check is an expression that must be true. If it is false or cannot be evaluated (for example,
                              because it reads a missing field), the call is refused with GuardFailed. An expression that
                              does not parse, or that reads a variable which is not available here, is refused at load time
                              with ExpressionInvalid.
                            type: string
                          enforcement:
                            description: |-
                              enforcement is enforce, or audit for a dry run on live traffic. In audit mode the guard
                              refuses nothing, and the calls that it would have refused are logged as wouldRefuse. Defaults to enforce.
                            enum:
                            - enforce
                            - audit
                            type: string
                          message:
                            description: |-
                              message is the text that the agent receives when the check fails. Each $(...) in it is
                              replaced by its value, or by ? if it cannot be evaluated. $$( is a literal $(.
                            maxLength: 1024
                            minLength: 1
                            type: string
                        required:
                        - check
                        - message
                        type: object
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    lookups:
                      description: lookups are added to the Skill's lookups.
                      items:
                        description: Lookup is a read that the gateway makes for a
                          skill's guards.
                        properties:
                          args:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: |-
                              args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
                              other expression, and a key with dots builds nested objects. An argument that reads a missing
                              field of $args or $item is omitted. By default, invoke sends the agent's arguments, a submit
                              call sends $item, and a lookup sends no arguments.
                            type: object
                          forEach:
                            description: |-
                              forEach is an expression that returns a list of at most 50 elements. The call is made once
                              for each element, which args read as $each, and the lookup's answer is the list of answers.
                              By default, the call is made once.
                            x-kubernetes-preserve-unknown-fields: true
                          lock:
                            description: |-
                              lock makes a guard and its write one atomic step. From its last check until its outcome is
                              recorded, a write holds a lock on each lookup that its guards read, and other writes that
                              need an identical lookup wait. Set it to false for data that no write changes. A locked
                              lookup that depends on no argument gets the warning SerialLookup, unless it reads $memory,
                              $read or $caller and lock is explicitly true. Defaults to true.
                            type: boolean
                          name:
                            description: name identifies the lookup. Expressions read
                              its answer as $lookup.<name>.
                            pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                            type: string
                          tool:
                            description: tool is the name of the tool on that server.
                            maxLength: 256
                            minLength: 1
                            type: string
                          upstream:
                            description: |-
                              upstream is the name of the tool server in the Station's spec.upstreams. Any other name is
                              refused with UnknownUpstream. It may be omitted if the Station has exactly one upstream.
                            maxLength: 63
                            type: string
                        required:
                        - name
                        - tool
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    name:
                      description: |-
                        name identifies the rule set in a Skill's ruleSets. A name that is used twice is refused with
                        DuplicateName.
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    values:
                      description: values are added to the Skill's values.
                      items:
                        description: NamedValue is an expression that other expressions
                          read by its name.
                        properties:
                          name:
                            description: |-
                              name identifies the value in $values.<name>. A name that is used twice is refused with
                              DuplicateName.
                            pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                            type: string
                          value:
                            description: |-
                              value is a constant, or an expression that starts with $. In a Skill or a rule set, it can
                              read what the skill's guards can. In a Playbook, it can read $read[<step>], $result[<task>],
                              $submitted[<task>.<call>], $subject, $selection, $memory, $history, $said, $caller and
                              profiles. Both can read earlier values. Anything else is refused with ExpressionInvalid.
                            x-kubernetes-preserve-unknown-fields: true
                        required:
                        - name
                        - value
                        type: object
                      maxItems: 32
                      type: array
                      x-kubernetes-list-type: atomic
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              runtime:
                description: runtime configures the scheduling and the resources of
                  the gateway's pods.
                properties:
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: nodeSelector is the node selector of the gateway's
                      pods.
                    type: object
                  replicas:
                    description: |-
                      replicas is the number of gateway pods. More than 1 is refused with Invalid unless
                      storage.postgres is set. Defaults to 1.
                    format: int32
                    maximum: 16
                    minimum: 1
                    type: integer
                  resources:
                    description: |-
                      resources sets the requests and limits of the gateway container. If none is set, the
                      container requests 50m of CPU. If no memory request or limit is set, it requests 512Mi, which
                      is enough for the largest training run.
                    properties:
                      limits:
                        description: limits are the most resources that each gateway
                          may use.
                        properties:
                          cpu:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is a number of cores, such as 500m.
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is a number of bytes, such
                              as 1Gi.
                            x-kubernetes-int-or-string: true
                          memory:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is a number of bytes, such as 256Mi.
                            x-kubernetes-int-or-string: true
                        type: object
                      requests:
                        description: requests are the resources that the scheduler
                          reserves for each gateway.
                        properties:
                          cpu:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: cpu is a number of cores, such as 500m.
                            x-kubernetes-int-or-string: true
                          ephemeral-storage:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: ephemeral-storage is a number of bytes, such
                              as 1Gi.
                            x-kubernetes-int-or-string: true
                          memory:
                            allOf:
                            - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                            - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                            anyOf:
                            - type: integer
                            - type: string
                            description: memory is a number of bytes, such as 256Mi.
                            x-kubernetes-int-or-string: true
                        type: object
                    type: object
                  tolerations:
                    description: tolerations are the tolerations of the gateway's
                      pods.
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
                description: |-
                  selection configures the list of writes that a room stages before it submits them. Each
                  staged write is called a line.
                properties:
                  confirmation:
                    default: agent
                    description: |-
                      confirmation says who must confirm a write before it is sent. With agent, calling
                      submit_selection is enough. With person, the MCP host must also ask its user, through MCP
                      elicitation or the widget, even for immediate writes; a host that cannot ask is refused with
                      ConfirmationNeeded. A Skill's confirm overrides this for its lines. Defaults to agent.
                    enum:
                    - agent
                    - person
                    type: string
                  parts:
                    description: parts limits how many lines of certain kinds a selection
                      may hold.
                    items:
                      description: Part is a section of the selection that holds a
                        limited number of lines.
                      properties:
                        kinds:
                          description: |-
                            kinds lists the kinds of line that the part holds. A kind that is in two parts is refused
                            with DuplicateName, and a kind that no Skill has is refused with UnknownKind.
                          items:
                            type: string
                          maxItems: 100
                          minItems: 1
                          type: array
                          x-kubernetes-list-type: atomic
                        maxItems:
                          description: |-
                            maxItems is how many lines the part can hold. If it is 1, a new line replaces the pending
                            line. Otherwise, a line over the limit is refused with PartFull.
                          format: int32
                          maximum: 200
                          minimum: 1
                          type: integer
                        name:
                          description: name identifies the part in refusals.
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
                description: |-
                  storage says where the rooms, the audit log and the model's evidence are kept. Setting both
                  volume and postgres is refused with Invalid. Switching between them does not move any data.
                  Defaults to a volume of 1Gi.
                properties:
                  postgres:
                    description: |-
                      postgres keeps the state in a PostgreSQL database that you provide, which several replicas
                      can share. The gateway creates and migrates its own tables there.
                    properties:
                      secretKeyRef:
                        description: |-
                          secretKeyRef selects the Secret key that holds the connection string, such as
                          postgres://user:password@host/database. The gateway reads it again for each new connection.
                        properties:
                          key:
                            description: key is the key in the Secret's data.
                            maxLength: 253
                            pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                            type: string
                          name:
                            description: |-
                              name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                              change is denied with SecretForbidden.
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
                    description: volume keeps the state in SQLite, on a PersistentVolumeClaim
                      that is kept when the Station is deleted.
                    properties:
                      size:
                        allOf:
                        - pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                        - pattern: ^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$
                        anyOf:
                        - type: integer
                        - type: string
                        description: |-
                          size is the size of the claim. You can increase it later if the storage class allows
                          expansion. Zero is refused with Invalid. Defaults to 1Gi.
                        x-kubernetes-int-or-string: true
                      storageClassName:
                        description: |-
                          storageClassName is the storage class of the claim. It is used only when the claim is
                          created. Defaults to the cluster's default storage class.
                        maxLength: 253
                        type: string
                    type: object
                type: object
              upstreams:
                description: upstreams lists the tool servers. Agents can reach only
                  the tools that a Skill names.
                items:
                  description: Upstream is a tool server. It must have exactly one
                    of mcp and openAPI, or it is refused with Invalid.
                  properties:
                    auth:
                      description: |-
                        auth says how the gateway gets a credential for each call. A call for which it gets none is
                        not sent. By default, only headers and query are sent.
                      properties:
                        clientCredentials:
                          description: |-
                            clientCredentials gets one OAuth 2.0 access token for all callers, with the client
                            credentials grant.
                          properties:
                            audience:
                              description: |-
                                audience is sent as the audience parameter, which names the tool server to servers such as
                                Keycloak, Okta and Auth0. By default, it is not sent.
                              maxLength: 2048
                              type: string
                            clientID:
                              description: clientID is the gateway's client id at
                                that server.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            clientSecretRef:
                              description: |-
                                clientSecretRef selects the Secret key that holds the client secret. Leave it out for a
                                client that the server knows by its certificate.
                              properties:
                                key:
                                  description: key is the key in the Secret's data.
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  description: |-
                                    name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                    change is denied with SecretForbidden.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            resource:
                              description: |-
                                resource is sent as the resource parameter (RFC 8707), which is usually the tool server's
                                URL. By default, it is not sent.
                              maxLength: 2048
                              type: string
                            scopes:
                              description: scopes lists the scopes to ask for. By
                                default, the server chooses.
                              items:
                                pattern: ^[!#-\[\]-~]{1,512}$
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            tokenURL:
                              description: |-
                                tokenURL is the server's token endpoint. It must use https unless it is on loopback, on a
                                private address or in the cluster; otherwise it is refused with Invalid.
                              maxLength: 2048
                              type: string
                          required:
                          - clientID
                          - tokenURL
                          type: object
                        perCaller:
                          description: perCaller sends each caller's own credential,
                            from a Secret.
                          properties:
                            header:
                              default: Authorization
                              description: header is the header's name. Defaults to
                                Authorization.
                              pattern: ^[-_a-zA-Z0-9]{1,128}$
                              type: string
                            secretName:
                              description: |-
                                secretName names a Secret in which each key is a caller's id, and each value is the header's
                                whole value, such as "Bearer abc". For an id that is not a valid key, such as an email
                                address, the key is sha256- followed by the id's SHA-256 in hexadecimal. If you may not read
                                that Secret, the change is denied with SecretForbidden.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                          required:
                          - secretName
                          type: object
                        tokenExchange:
                          description: |-
                            tokenExchange exchanges each caller's OIDC token for an access token of their own (RFC 8693).
                            It is refused with Invalid if the Station has no auth.oidc, and so is an undo that would use
                            it, because an undo may be sent when no caller is there.
                          properties:
                            audience:
                              description: |-
                                audience is sent as the audience parameter, which names the tool server to servers such as
                                Keycloak, Okta and Auth0. By default, it is not sent.
                              maxLength: 2048
                              type: string
                            clientID:
                              description: clientID is the gateway's client id at
                                that server.
                              maxLength: 2048
                              minLength: 1
                              type: string
                            clientSecretRef:
                              description: |-
                                clientSecretRef selects the Secret key that holds the client secret. Leave it out for a
                                client that the server knows by its certificate.
                              properties:
                                key:
                                  description: key is the key in the Secret's data.
                                  maxLength: 253
                                  pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                  type: string
                                name:
                                  description: |-
                                    name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                    change is denied with SecretForbidden.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                              required:
                              - key
                              - name
                              type: object
                            resource:
                              description: |-
                                resource is sent as the resource parameter (RFC 8707), which is usually the tool server's
                                URL. By default, it is not sent.
                              maxLength: 2048
                              type: string
                            scopes:
                              description: scopes lists the scopes to ask for. By
                                default, the server chooses.
                              items:
                                pattern: ^[!#-\[\]-~]{1,512}$
                                type: string
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            tokenURL:
                              description: |-
                                tokenURL is the server's token endpoint. It must use https unless it is on loopback, on a
                                private address or in the cluster; otherwise it is refused with Invalid.
                              maxLength: 2048
                              type: string
                          required:
                          - clientID
                          - tokenURL
                          type: object
                      type: object
                    failedWhen:
                      description: |-
                        failedWhen is the default failedWhen of the submit calls to this server. It is an expression
                        over $response and $error that is true if the answer means that the call had no effect, such
                        as $error.code == -32603.
                      type: string
                    headers:
                      description: |-
                        headers are sent with every request to the server. The caller's own token is never forwarded.
                        A header named Proxy-Authorization is sent to the proxy instead, if there is one.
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
                              secretKeyRef selects the Secret key that holds the header's whole value, such as "Bearer
                              abc". The gateway reloads it when the Secret changes.
                            properties:
                              key:
                                description: key is the key in the Secret's data.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: |-
                                  name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                  change is denied with SecretForbidden.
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
                      description: mcp connects to a server that speaks MCP, over
                        Streamable HTTP or as a child process.
                      properties:
                        hideInstructions:
                          description: |-
                            hideInstructions leaves the server's instructions out of those that the station gives to
                            hosts. Defaults to false.
                          type: boolean
                        prompts:
                          description: prompts lists the server's prompts that hosts
                            may get. By default, none is passed on.
                          items:
                            description: ExposedPrompt selects prompts of an MCP server.
                            properties:
                              name:
                                description: name is the name of a prompt, in which
                                  * matches any text.
                                maxLength: 256
                                minLength: 1
                                type: string
                              profiles:
                                description: |-
                                  profiles lists the profiles that may get these prompts. A profile that the Station does not
                                  define is refused with UnknownProfile. By default, every caller may.
                                items:
                                  type: string
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                            required:
                            - name
                            type: object
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        resources:
                          description: |-
                            resources lists the server's resources that hosts may read. No guard, playbook or redaction
                            applies to them. By default, none is passed on.
                          items:
                            description: ExposedResource selects resources of an MCP
                              server.
                            properties:
                              profiles:
                                description: |-
                                  profiles lists the profiles that may read these resources. A profile that the Station does
                                  not define is refused with UnknownProfile. By default, every caller may.
                                items:
                                  type: string
                                maxItems: 100
                                type: array
                                x-kubernetes-list-type: atomic
                              uri:
                                description: |-
                                  uri is the URI of a resource or of a resource template, in which * matches any text, such as
                                  file:///handbook/*.
                                maxLength: 2048
                                minLength: 1
                                type: string
                            required:
                            - uri
                            type: object
                          maxItems: 100
                          type: array
                          x-kubernetes-list-type: atomic
                        session:
                          description: |-
                            session says who shares a session of a stateful server. With room, each room has its own
                            session, so no conversation sees the state of another. With shared, all rooms and callers use
                            one session, except that callers with different credentials never share one. Defaults to room.
                          enum:
                          - room
                          - shared
                          type: string
                        stdio:
                          description: |-
                            stdio runs the server as a child process of convoy run, with one process for each session. In
                            a cluster, it is refused with Invalid.
                          properties:
                            command:
                              description: command is the program and its arguments.
                                No shell is involved.
                              items:
                                type: string
                              maxItems: 100
                              minItems: 1
                              type: array
                              x-kubernetes-list-type: atomic
                            env:
                              description: |-
                                env lists the process's environment variables. Of the gateway's own, it inherits only the
                                basic ones, such as PATH and HOME.
                              items:
                                description: EnvVar is an environment variable. Setting
                                  both value and secretKeyRef is refused with Invalid.
                                properties:
                                  name:
                                    description: name is the variable's name. A name
                                      that is used twice is refused with DuplicateName.
                                    pattern: ^[-._a-zA-Z0-9]{1,256}$
                                    type: string
                                  secretKeyRef:
                                    description: |-
                                      secretKeyRef selects the Secret key that holds the value. When it changes, each running
                                      process is replaced at its next call, and its session is lost.
                                    properties:
                                      key:
                                        description: key is the key in the Secret's
                                          data.
                                        maxLength: 253
                                        pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                        type: string
                                      name:
                                        description: |-
                                          name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                          change is denied with SecretForbidden.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                    required:
                                    - key
                                    - name
                                    type: object
                                  value:
                                    description: value is the variable's value. Defaults
                                      to the empty string.
                                    type: string
                                required:
                                - name
                                type: object
                              maxItems: 100
                              type: array
                              x-kubernetes-list-type: atomic
                            maxProcesses:
                              default: 32
                              description: |-
                                maxProcesses limits how many processes run at once, including the one that lists the tools.
                                To start another, the gateway stops the one that has been idle longest, and its session is
                                lost. Defaults to 32.
                              format: int32
                              maximum: 1024
                              minimum: 2
                              type: integer
                          required:
                          - command
                          type: object
                        url:
                          description: |-
                            url is the server's endpoint, such as http://kitchen:8080/mcp. A URL that is not http or
                            https, or that contains credentials, is refused with Invalid.
                          maxLength: 2048
                          type: string
                      type: object
                    name:
                      description: |-
                        name identifies the tool server in the upstream field of a Skill's calls. A name that is used
                        twice is refused with DuplicateName.
                      pattern: ^[a-zA-Z0-9][-_a-zA-Z0-9]{0,62}$
                      type: string
                    openAPI:
                      description: |-
                        openAPI connects to a REST server that is described by an OpenAPI 3 document. Each
                        operationId is a tool, whose arguments are path.*, query.*, header.* and body.*.
                      properties:
                        document:
                          description: |-
                            document is the URL of the OpenAPI 3 document, in JSON or YAML. The upstream's headers are
                            sent to this URL only if it has the same scheme, host and port as url. A $ref to another
                            document is not followed.
                          maxLength: 2048
                          type: string
                        url:
                          description: |-
                            url is the base URL that each operation's path is appended to, such as http://orders:8080/v1.
                            The servers listed in the document are ignored.
                          maxLength: 2048
                          type: string
                      required:
                      - document
                      - url
                      type: object
                    proxy:
                      description: |-
                        proxy is the URL of an HTTP proxy for the server and its token URL, such as
                        http://egress:3128. The proxy can read the credentials that are sent to an http URL. By
                        default, no proxy is used, whatever the environment says.
                      maxLength: 2048
                      type: string
                    query:
                      description: query lists secret parameters that are added to
                        the URL of every request to the server.
                      items:
                        description: QueryParameter is a URL parameter whose value
                          is kept in a Secret.
                        properties:
                          name:
                            description: |-
                              name is the parameter's name, such as apiKey. A name that is used twice is refused with
                              DuplicateName.
                            maxLength: 128
                            minLength: 1
                            type: string
                          secretKeyRef:
                            description: |-
                              secretKeyRef selects the Secret key that holds the value, without URL encoding. The gateway
                              reloads it when the Secret changes.
                            properties:
                              key:
                                description: key is the key in the Secret's data.
                                maxLength: 253
                                pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                                type: string
                              name:
                                description: |-
                                  name is the name of a Secret in the Station's namespace. If you may not read that Secret, the
                                  change is denied with SecretForbidden.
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
                    timeout:
                      default: 30s
                      description: |-
                        timeout is the longest that a call may take. A write that times out may have reached the
                        server, so its outcome is unknown. Defaults to 30s.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                    tls:
                      description: |-
                        tls configures the https connections to the server, to its token URL and to its proxy. By
                        default, the gateway trusts the public certificate authorities and has no client certificate.
                      properties:
                        caRef:
                          description: |-
                            caRef selects certificate authorities that the gateway trusts for this upstream, in addition
                            to the public ones.
                          properties:
                            configMap:
                              description: configMap is the name of a ConfigMap in
                                the Station's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            key:
                              default: ca.crt
                              description: key is the key in the ConfigMap's data.
                                Defaults to ca.crt.
                              maxLength: 253
                              pattern: ^\.?[-_a-zA-Z0-9][-._a-zA-Z0-9]*$
                              type: string
                          required:
                          - configMap
                          type: object
                        clientCertSecretName:
                          description: |-
                            clientCertSecretName names a Secret with the keys tls.crt and tls.key, which hold the
                            certificate that the gateway presents to a server that asks for one. If you may not read that
                            Secret, the change is denied with SecretForbidden.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      type: object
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
                  conditions say whether the object is accepted and served, and if not, why. Accepted is True
                  if the compiler has no refusal for the object. Ready is True if this generation is being served.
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
                description: guidance says how much the model may currently do, and
                  on what evidence.
                properties:
                  choices:
                    description: |-
                      choices lists the mode and the evidence of each task under choose: clm. Each one is proved
                      separately from the others, and from the doors. It is absent if no task has choose: clm.
                    items:
                      description: ChoiceStatus says how much the model may do when
                        it chooses the method of one task, and on what evidence.
                      properties:
                        driftAlarm:
                          description: driftAlarm is true while a drift alarm is active.
                            The counts then cover only the decisions since it fired.
                          type: boolean
                        evidence:
                          description: evidence counts the held-out decisions at the
                            choice's own door.
                          properties:
                            awaiting:
                              description: awaiting is the number of wrong decisions
                                that have no label yet.
                              format: int64
                              type: integer
                            door:
                              description: door is seek_guidance or write. For a choice
                                of method, it is method:playbook/task.
                              type: string
                            right:
                              description: right is the number of decisions in the
                                enforce band that agree with their label.
                              format: int64
                              type: integer
                            rooms:
                              description: rooms is the number of rooms that have
                                a held-out decision, in any band.
                              format: int64
                              type: integer
                            wrong:
                              description: wrong is the number of decisions in the
                                enforce band that disagree with their label or have
                                no label.
                              format: int64
                              type: integer
                          required:
                          - awaiting
                          - door
                          - right
                          - rooms
                          - wrong
                          type: object
                        maxMode:
                          description: |-
                            maxMode is the current mode of this choice. In observe the person chooses, in suggest the
                            model also suggests a method, and in enforce it may pick one. It is observe until the evidence
                            meets spec.calibration, and then equals spec.guidance.maxMode, unless spec.calibration.promotion
                            says otherwise. It is never raised while the gateway does not answer the operator.
                          enum:
                          - observe
                          - suggest
                          - enforce
                          type: string
                        message:
                          description: message explains the reason, and says what
                            to do next.
                          type: string
                        name:
                          description: name is the playbook and the task, as playbook/task.
                          type: string
                        reason:
                          description: reason says why the choice is in this mode.
                            It has the same values as status.guidance.reason.
                          type: string
                      required:
                      - evidence
                      - maxMode
                      - message
                      - name
                      - reason
                      type: object
                    maxItems: 256
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  doors:
                    description: |-
                      doors lists the evidence for each door. A door is a point at which the model may open a
                      playbook: a seek_guidance call, or a write made while no playbook is open.
                    items:
                      description: |-
                        DoorStatus counts the held-out decisions at one door. These are the decisions that are used to
                        evaluate the model and not to train it.
                      properties:
                        awaiting:
                          description: awaiting is the number of wrong decisions that
                            have no label yet.
                          format: int64
                          type: integer
                        door:
                          description: door is seek_guidance or write. For a choice
                            of method, it is method:playbook/task.
                          type: string
                        right:
                          description: right is the number of decisions in the enforce
                            band that agree with their label.
                          format: int64
                          type: integer
                        rooms:
                          description: rooms is the number of rooms that have a held-out
                            decision, in any band.
                          format: int64
                          type: integer
                        wrong:
                          description: wrong is the number of decisions in the enforce
                            band that disagree with their label or have no label.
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
                      maxMode is the current mode for opening playbooks. It is observe until the station is Calibrated, and then equals
                      spec.guidance.maxMode, unless spec.calibration.promotion says otherwise. It is never raised
                      while the gateway does not answer the operator.
                    enum:
                    - observe
                    - suggest
                    - enforce
                    type: string
                  message:
                    description: message explains the reason, and says what to do
                      next.
                    type: string
                  reason:
                    description: |-
                      reason says why the station is in this mode. It is the reason of the Calibrated condition, or
                      Ceiling, AwaitingApproval, Unchecked or NotObserved.
                    type: string
                type: object
              observedGeneration:
                description: |-
                  observedGeneration is the generation of the object that the conditions describe. It is -1
                  until the controller has seen the object.
                format: int64
                type: integer
              playbooks:
                description: playbooks is the number of Playbooks in the bundle in
                  service.
                format: int32
                type: integer
              revision:
                description: |-
                  revision identifies the bundle in service, which is the set of specs that the gateway serves.
                  Each entry of the audit log records a revision.
                type: string
              skills:
                description: skills is the number of Skills in the bundle in service.
                format: int32
                type: integer
              url:
                description: url is the MCP endpoint at which agents inside the cluster
                  reach the station.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
