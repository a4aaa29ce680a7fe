---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: skills.convoy.dev
spec:
  group: convoy.dev
  names:
    categories:
    - convoy
    kind: Skill
    listKind: SkillList
    plural: skills
    singular: skill
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.station
      name: Station
      type: string
    - jsonPath: .status.tool
      name: Tool
      type: string
    - jsonPath: .status.effect
      name: Effect
      type: string
    - jsonPath: .status.enforcement
      name: Enforcement
      type: string
    - jsonPath: .status.wouldRefuse
      name: Would refuse
      type: integer
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      priority: 1
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          Skill is one tool in the agent's list. Without kinds it is a read, which the gateway passes on.
          With kinds it is a write, which makes lines in the selection that go out at submit.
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
            description: spec says what the tool takes, what must hold for it to be
              called, and what it calls.
            properties:
              approval:
                description: approval makes a line wait, with the blocker ApprovalPending,
                  until another caller approves it.
                properties:
                  expiresAfter:
                    default: 24h
                    description: expiresAfter is how long an approval lasts. A line
                      that has not gone out by then needs another.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  profiles:
                    description: |-
                      profiles are those that may approve or reject. Nobody decides on a line of their own. One that
                      the station lacks is refused with UnknownProfile.
                    items:
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  when:
                    description: |-
                      when is an expression over $item, such as "$item.total > 500". A line needs approval unless it
                      is false. Absent, every line does.
                    type: string
                required:
                - profiles
                type: object
              autoTrigger:
                description: |-
                  autoTrigger is a Playbook that any call of this skill opens. One that does not exist is
                  refused with UnknownPlaybook, and one with no task for this write with SkillNotInPlaybook.
                maxLength: 253
                type: string
              cognitive:
                description: cognitive describes the skill to agents and to the ranker.
                properties:
                  examples:
                    description: examples are requests that call for this skill, as
                      a person would word them.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  objective:
                    description: objective says what the skill is for. It is the tool's
                      description, and what is ranked.
                    maxLength: 8192
                    minLength: 1
                    type: string
                required:
                - objective
                type: object
              dependsOn:
                description: |-
                  dependsOn names Skills that come first in a room, inside a playbook or not: each read must
                  have answered, and each write must have a line. A loop is refused with Cycle.
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              guards:
                description: |-
                  guards are checked in order when the agent calls, and again at submit. The first that fails
                  refuses.
                items:
                  description: Guard is a condition that a call must meet.
                  properties:
                    check:
                      description: |-
                        check is an expression that must be true. If it is false or cannot be evaluated, as when it
                        reads an absent field, the call is refused with GuardFailed. One that does not parse, or that
                        reads a variable which this place lacks, is refused at load with ExpressionInvalid.
                      type: string
                    enforcement:
                      description: |-
                        enforcement is audit to try the guard on live traffic. It then refuses nothing, and what it would
                        have refused is logged as wouldRefuse. Absent, it is enforce.
                      enum:
                      - enforce
                      - audit
                      type: string
                    message:
                      description: message is what the agent is told when the check
                        fails.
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
              immediate:
                description: immediate submits each line as it is added, instead of
                  at submit_selection.
                type: boolean
              input:
                description: |-
                  input is the JSON Schema of the arguments. Its root is type: object, with no oneOf, anyOf or
                  allOf. Absent, it is the schema of the upstream tool that gets the arguments unchanged: that
                  of invoke, else that of the first submit call.
                x-kubernetes-preserve-unknown-fields: true
              invoke:
                description: |-
                  invoke is made when the agent calls, so it must be safe to repeat. A read needs one. For a
                  write, the fields of its answer are laid over the arguments to make the line's $item.
                properties:
                  args:
                    additionalProperties:
                      x-kubernetes-preserve-unknown-fields: true
                    description: |-
                      args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
                      other, and a dotted key builds nested objects. An argument that reads an absent field of $args
                      or $item is left out. Absent, invoke sends the agent's arguments, a submit call sends $item and
                      a lookup sends none.
                    type: object
                  tool:
                    description: tool is the tool's name on that server.
                    maxLength: 256
                    minLength: 1
                    type: string
                  upstream:
                    description: |-
                      upstream is the tool server. It may be left out when the station has one. Any other name is
                      refused with UnknownUpstream.
                    maxLength: 63
                    type: string
                required:
                - tool
                type: object
              kinds:
                description: |-
                  kinds are the kinds of line that the skill makes. With any, it is a write. With several and no
                  offers, the tool gets a required kind argument.
                items:
                  description: Kind is a kind of line.
                  properties:
                    item:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        item is the line's data, written like a call's args. Absent, it is the agent's arguments,
                        overlaid with the fields of invoke's answer. It cannot be combined with offers.
                      type: object
                    label:
                      description: label is what a person reads for the line, such
                        as $item.name. Absent, it is the kind.
                      type: string
                    name:
                      description: name is the kind. It belongs to one Skill of the
                        station (DuplicateName).
                      pattern: ^[a-zA-Z0-9_][-_.a-zA-Z0-9]{0,127}$
                      type: string
                    offers:
                      description: |-
                        offers is an expression that gives a list of objects, such as $response.dishes. Calling the
                        skill then adds nothing: it shows cards, and add_to_selection turns one into a line. So prices
                        and references come from the tool server. Write it on all of a skill's kinds or on none.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              limits:
                description: limits bound how many lines go out. A line must fit within
                  each.
                items:
                  description: |-
                    Limit bounds how many of a skill's lines go out in a sliding window, over all rooms and replicas.
                    Past it, a line is held, and an immediate write is refused with RateLimited.
                  properties:
                    key:
                      description: |-
                        key gives each of its values a count of its own, as $caller.id or $item.node does. Absent, there
                        is one count for all. A line whose key cannot be evaluated is held.
                      x-kubernetes-preserve-unknown-fields: true
                    max:
                      description: max is how many lines may go out. One whose outcome
                        is unknown counts, and one that failed does not.
                      format: int32
                      maximum: 100000
                      minimum: 1
                      type: integer
                    per:
                      description: per is the length of the window, such as 1h.
                      pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                      type: string
                  required:
                  - max
                  - per
                  type: object
                maxItems: 8
                type: array
                x-kubernetes-list-type: atomic
              lookups:
                description: |-
                  lookups are reads that the gateway makes itself, each just before the first guard or call that
                  reads $lookup.<name>. The agent does not see them.
                items:
                  description: Lookup is a read that the gateway makes for a skill's
                    guards.
                  properties:
                    args:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
                        other, and a dotted key builds nested objects. An argument that reads an absent field of $args
                        or $item is left out. Absent, invoke sends the agent's arguments, a submit call sends $item and
                        a lookup sends none.
                      type: object
                    forEach:
                      description: |-
                        forEach is an expression that gives a list of at most 50 elements. The call is made for each,
                        which args read as $each, and the answer is the list of answers.
                      x-kubernetes-preserve-unknown-fields: true
                    lock:
                      description: |-
                        lock makes a guard and its write one step. From its last check until its outcome is recorded, a
                        write holds a lock on each lookup that its guards read, and other writes that need an equal lookup
                        wait. Defaults to true. Set it to false for data that no write changes. A locked lookup that no
                        argument affects earns the warning SerialLookup, unless it reads $memory, $read or $caller and
                        lock is written as true.
                      type: boolean
                    name:
                      description: 'name is how expressions read the answer: $lookup.<name>.'
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    tool:
                      description: tool is the tool's name on that server.
                      maxLength: 256
                      minLength: 1
                      type: string
                    upstream:
                      description: |-
                        upstream is the tool server. It may be left out when the station has one. Any other name is
                        refused with UnknownUpstream.
                      maxLength: 63
                      type: string
                  required:
                  - name
                  - tool
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              params:
                description: params are values that calls read as $params.<name>,
                  and that a playbook's task may bind.
                items:
                  description: Param is a value that a playbook's task may set.
                  properties:
                    default:
                      description: |-
                        default is the value where no task binds the param. Absent, some task of the station must bind
                        it (ParamUnbound), and elsewhere a call that reads it is held.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: 'name is how calls read the value: $params.<name>.'
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-type: atomic
              profiles:
                description: |-
                  profiles are those that see and may call the skill. Absent, everyone may. One that the station
                  lacks is refused with UnknownProfile.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              remember:
                description: remember stores facts in the room's $memory once invoke
                  has answered.
                items:
                  description: Fact is something that a room remembers.
                  properties:
                    name:
                      description: 'name is how expressions read the fact: $memory.<name>.'
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    once:
                      description: once refuses a second, different value with MemoryConflict,
                        and withholds that answer.
                      type: boolean
                    value:
                      description: value is the fact, such as $response.id. If it
                        cannot be evaluated, the fact is forgotten.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - value
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              station:
                description: station is the Station, in this namespace, that serves
                  the skill.
                maxLength: 63
                minLength: 1
                type: string
              submit:
                description: submit lists the calls that send a line, in order. Each
                  is sent at most once.
                items:
                  description: SubmitCall is one of the calls that send a line.
                  properties:
                    args:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        args are the tool's arguments. A string that starts with $ is an expression, $(...) wraps any
                        other, and a dotted key builds nested objects. An argument that reads an absent field of $args
                        or $item is left out. Absent, invoke sends the agent's arguments, a submit call sends $item and
                        a lookup sends none.
                      type: object
                    failedWhen:
                      description: |-
                        failedWhen is an expression over $response and $error (code, status and message) that is tried
                        on any answer of the tool server, such as $response.success == false. If it is true, the call
                        had no effect: it is failed, and the next submit sends it again. Defaults to the upstream's failedWhen.
                      type: string
                    groupBy:
                      description: |-
                        groupBy makes one call for all the lines that share this value, such as $item.order_id. The
                        call reads them as $items. Absent, there is one call for each line.
                      x-kubernetes-preserve-unknown-fields: true
                    idempotent:
                      description: |-
                        idempotent says that the tool server acts once for each idempotency key. Only then is a call
                        that is unknown or errored sent again by a plain submit, with the same key.
                      type: boolean
                    keep:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: 'keep names the outputs that later calls and other
                        tasks may read, such as id: $response.id.'
                      type: object
                    kinds:
                      description: kinds keeps the call to lines of these kinds. Absent,
                        it is made for every line.
                      items:
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    mode:
                      default: request
                      description: mode is request or notify. A notify's answer is
                        not kept, and its failure holds nothing back.
                      enum:
                      - request
                      - notify
                      type: string
                    name:
                      description: name is how $kept.<name> and $submitted[<task>.<name>]
                        refer to the call.
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    tool:
                      description: tool is the tool's name on that server.
                      maxLength: 256
                      minLength: 1
                      type: string
                    upstream:
                      description: |-
                        upstream is the tool server. It may be left out when the station has one. Any other name is
                        refused with UnknownUpstream.
                      maxLength: 63
                      type: string
                  required:
                  - name
                  - tool
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              suspend:
                description: |-
                  suspend withdraws the skill from service. Playbooks that name it still compile, and its
                  pending lines block the submit until they are removed.
                type: boolean
              toolName:
                description: |-
                  toolName is the tool's name in the agent's list. Absent, it is the object's name, with _ for
                  - and for dots. One that another Skill or Convoy itself has is refused with DuplicateName.
                pattern: ^[a-zA-Z0-9_-]{1,64}$
                type: string
            required:
            - cognitive
            - station
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says whether the skill is being served.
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
              effect:
                description: effect is read or write.
                type: string
              enforcement:
                description: enforcement is audit if the object, or one of its guards,
                  is only being tried, and else enforce.
                type: string
              observedGeneration:
                description: |-
                  observedGeneration is the generation that the conditions speak of. It is -1 until the
                  controller has seen the object.
                format: int64
                type: integer
              tool:
                description: tool is the skill's name in the agent's list, in the
                  bundle in service.
                type: string
              wouldRefuse:
                description: wouldRefuse is how many calls its auditing rules would
                  have refused, since it has had any.
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    selectableFields:
    - jsonPath: .spec.station
    served: true
    storage: true
    subresources:
      status: {}
