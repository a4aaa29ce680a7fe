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
          Skill is one tool in the agent's tool list. A Skill without kinds is a read, which the gateway
          forwards to a tool server. A Skill with kinds is a write: it adds lines (staged writes) to the
          conversation's selection, and they are sent when the selection is submitted.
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
            description: spec defines the tool's arguments, the conditions for calling
              it, and the calls that it makes.
            properties:
              approval:
                description: |-
                  approval makes a line wait, with the blocker ApprovalPending, until another caller approves
                  it. On a read, it is refused with Invalid. By default, no approval is needed.
                properties:
                  expiresAfter:
                    default: 24h
                    description: |-
                      expiresAfter is how long an approval stays valid. A line that has not been sent by then needs
                      a new approval. Zero is refused with Invalid. Defaults to 24h.
                    pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                    type: string
                  profiles:
                    description: |-
                      profiles lists the profiles that may approve or reject a line. A caller can never decide on
                      their own line. A profile that the Station does not define is refused with UnknownProfile.
                    items:
                      type: string
                    maxItems: 100
                    minItems: 1
                    type: array
                    x-kubernetes-list-type: atomic
                  when:
                    description: |-
                      when is an expression over $item, such as "$item.total > 500". A line needs approval unless
                      the expression is false. By default, every line needs approval.
                    type: string
                required:
                - profiles
                type: object
              autoTrigger:
                description: |-
                  autoTrigger is the name of a Playbook that any call of this skill opens. A Playbook that does
                  not exist is refused with UnknownPlaybook, and one that has no task for this write is refused
                  with SkillNotInPlaybook.
                maxLength: 253
                type: string
              cognitive:
                description: cognitive describes the skill to agents, and to the model
                  that ranks requests.
                properties:
                  examples:
                    description: examples lists requests that this skill is meant
                      for, in the words that a person would use.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  objective:
                    description: |-
                      objective says what the skill is for. It is the tool's description, and the model ranks
                      requests against it.
                    maxLength: 8192
                    minLength: 1
                    type: string
                required:
                - objective
                type: object
              confirm:
                description: |-
                  confirm says who must confirm the skill's lines, and what they are shown. On a read, it is
                  refused with Invalid. Defaults to the Station's selection.confirmation.
                properties:
                  by:
                    default: person
                    description: |-
                      by is person or agent, which override the Station's selection.confirmation, or station, which
                      keeps that setting and only adds a text. Defaults to person.
                    enum:
                    - agent
                    - person
                    - station
                    type: string
                  text:
                    description: |-
                      text is shown with the line, to the agent and to the person. Each $(...) in it is replaced by
                      its value, or by ? if it cannot be evaluated. $$( is a literal $(.
                    maxLength: 1024
                    type: string
                  when:
                    description: |-
                      when is an expression, such as $values.fee > 0. If it is false, the agent confirms the line.
                      If it cannot be evaluated, it counts as true. By default, by applies to every line.
                    type: string
                type: object
              dependsOn:
                description: |-
                  dependsOn lists Skills that must be used first in a room (a conversation), whether or not a
                  playbook is open. Each read must have answered, and each write must have a line. A Skill that
                  does not exist is refused with UnknownSkill, and a loop with Cycle.
                items:
                  type: string
                maxItems: 64
                type: array
                x-kubernetes-list-type: atomic
              extraInput:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  extraInput maps the names of further required arguments to their JSON Schemas. They are for
                  the rules and the log: they are in $args, and are sent only by a call whose args name them.
                  A name that input also declares is refused with DuplicateName.
                maxProperties: 16
                type: object
              guards:
                description: |-
                  guards are checked in order when the agent calls the skill, and again at submit. The first
                  guard that fails refuses the call with GuardFailed.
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
              immediate:
                description: |-
                  immediate submits each line as soon as it is added, without waiting for submit_selection. On
                  a read, it is refused with Invalid. Defaults to false.
                type: boolean
              input:
                description: |-
                  input is the JSON Schema of the tool's arguments. Its root must have type: object, and no
                  oneOf, anyOf or allOf, or it is refused with Invalid. Defaults to the schema of the upstream
                  tool that receives the arguments unchanged: the tool of invoke, or else the tool of the first submit call.
                  If every call has args, it defaults to those properties of the first call's tool that the skill
                  reads. If the args read one that this tool does not have, ToolsResolved says that input is needed.
                x-kubernetes-preserve-unknown-fields: true
              invoke:
                description: |-
                  invoke is the call that the gateway makes as soon as the agent calls the skill, so it must be
                  safe to repeat. A read without invoke is refused with Invalid. For a write, the fields of the
                  answer are merged over the arguments to form the line's $item.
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
                - tool
                type: object
              kinds:
                description: |-
                  kinds lists the kinds of line that the skill creates. A skill with at least one kind is a
                  write, and a skill with none is a read. If it has several kinds and no offers, the tool gets
                  a required argument named kind.
                items:
                  description: Kind is a kind of line.
                  properties:
                    item:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        item is the line's data, with the same syntax as a call's args. Combining it with offers is
                        refused with Invalid. Defaults to the agent's arguments, with the fields of invoke's answer
                        merged over them.
                      type: object
                    key:
                      description: |-
                        key is an expression over $args, or $item for a skill with offers. A new line replaces the
                        pending line of this kind and of the same task that has an equal key, so that a correction is
                        not a second write. It does not replace a line with an errored call, and is then refused with
                        LineErrored. A call whose key cannot be evaluated is refused with InvalidArguments. By
                        default, each call adds a line.
                      x-kubernetes-preserve-unknown-fields: true
                    label:
                      description: |-
                        label is the text that a person sees for the line, such as $item.name. Defaults to the name
                        of the kind.
                      type: string
                    name:
                      description: 'name identifies the kind. Only one Skill of a
                        station can have it: a second is refused with DuplicateName.'
                      pattern: ^[a-zA-Z0-9_][-_.a-zA-Z0-9]{0,127}$
                      type: string
                    offers:
                      description: |-
                        offers is an expression that returns a list of objects, such as $response.dishes. Calling the
                        skill then adds no line: it shows the objects as cards, and add_to_selection turns a card
                        into a line. This ensures that prices and references come from the tool server. Set it on all
                        of a skill's kinds or on none, or it is refused with Invalid.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              limits:
                description: |-
                  limits are rate limits on how many lines are sent. A line must be within every limit. On a
                  skill with no submit call, they are refused with Invalid.
                items:
                  description: |-
                    Limit is a rate limit on how many of a skill's lines are sent in a sliding window, across all
                    rooms and replicas. A line over the limit is held, and an immediate write is refused with RateLimited.
                  properties:
                    key:
                      description: |-
                        key is an expression, such as $caller.id or $item.node. Each of its values is counted
                        separately. A line whose key cannot be evaluated is held. A constant key is refused with
                        Invalid. By default, all lines share one count.
                      x-kubernetes-preserve-unknown-fields: true
                    max:
                      description: |-
                        max is how many lines may be sent in the window. A line whose outcome is unknown counts, and
                        a line that failed does not.
                      format: int32
                      maximum: 100000
                      minimum: 1
                      type: integer
                    per:
                      description: per is the length of the window, such as 1h. Zero
                        is refused with Invalid.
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
                  lookups are reads that the gateway makes itself and does not show to the agent. Each is made
                  just before the first expression that reads $lookup.<name>.
                items:
                  description: Lookup is a read that the gateway makes for a skill's
                    guards.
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
                      description: name identifies the lookup. Expressions read its
                        answer as $lookup.<name>.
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
              params:
                description: params declares values that calls read as $params.<name>,
                  and that a playbook's task can bind.
                items:
                  description: Param is a value that a playbook's task can set.
                  properties:
                    default:
                      description: |-
                        default is the value to use when no task binds the param. Without a default, at least one
                        task in the station must bind the param, or it is refused with ParamUnbound. Wherever it is
                        then unbound, a call that reads it is held.
                      x-kubernetes-preserve-unknown-fields: true
                    name:
                      description: name identifies the param. Calls read it as $params.<name>.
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
                  profiles lists the profiles that can see and call the skill. A profile that the Station does
                  not define is refused with UnknownProfile. By default, every caller can.
                items:
                  type: string
                maxItems: 100
                type: array
                x-kubernetes-list-type: atomic
              readWhen:
                description: |-
                  readWhen is an expression over $args, for a tool that both reads and writes. If it is true,
                  the submit call is made at once as a read, after the guards, and no line is added. If it is
                  false or cannot be evaluated, the call is a write. It is refused with Invalid unless the skill
                  is a write with exactly one submit call and no invoke.
                type: string
              redact:
                description: |-
                  redact hides parts of the answers to the skill's calls and lookups, and of its arguments.
                  Checks and calls still see the values. The model, the widget, the log and the console get
                  [redacted] in their place, and in the place of anything that is computed from them.
                items:
                  description: Redaction names values that only checks and calls may
                    see.
                  properties:
                    paths:
                      description: |-
                        paths lists the fields to hide, such as data.* or items.*.password. A * stands for any key or
                        position. A path that starts with args. hides an argument instead. An answer that is not a
                        JSON object or list is hidden as a whole. A path with an empty segment is refused with Invalid.
                      items:
                        maxLength: 256
                        type: string
                      maxItems: 64
                      minItems: 1
                      type: array
                      x-kubernetes-list-type: atomic
                    when:
                      description: |-
                        when is an expression over $response. If it is false, that answer is left as it is. If it
                        cannot be evaluated, it counts as true. By default, every answer is redacted.
                      type: string
                  required:
                  - paths
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              remember:
                description: |-
                  remember stores facts in the room's $memory after invoke has answered. For a write with no
                  invoke, and for a fact that reads $kept, it does so once the line is sent.
                items:
                  description: Fact is a value that a room remembers.
                  properties:
                    name:
                      description: name identifies the fact. Expressions read it as
                        $memory.<name>.
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    once:
                      description: |-
                        once prevents the fact from changing. A call that would store a different value is refused
                        with MemoryConflict, and the agent does not receive its answer. If that is only known once a
                        line is sent, the fact keeps its first value. Defaults to false.
                      type: boolean
                    value:
                      description: |-
                        value is the value to store, such as $response.id. If it cannot be evaluated, the fact is
                        removed from the room's memory.
                      x-kubernetes-preserve-unknown-fields: true
                  required:
                  - name
                  - value
                  type: object
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              ruleSets:
                description: |-
                  ruleSets names rule sets of the Station. The skill has their lookups, values and guards, in
                  this order and before its own. A name that the Station does not have is refused with
                  UnknownRuleSet, and two lookups or two values of one name with DuplicateName.
                items:
                  type: string
                maxItems: 16
                type: array
                x-kubernetes-list-type: atomic
              station:
                description: |-
                  station is the name of the Station, in the same namespace, that serves the skill. While that
                  Station does not exist, the Skill is not accepted, with the reason UnknownStation.
                maxLength: 63
                minLength: 1
                type: string
              submit:
                description: |-
                  submit lists, in order, the calls that are made when a line is submitted. Each call is sent
                  at most once. On a read, it is refused with Invalid.
                items:
                  description: SubmitCall is one of the calls that are made when a
                    line is submitted.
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
                    failedWhen:
                      description: |-
                        failedWhen is an expression over $response and $error (code, status and message), such as
                        $response.success == false. It is evaluated on every answer of the tool server. If it is
                        true, the call had no effect: its state is failed, and the next submit sends it again.
                        Defaults to the upstream's failedWhen.
                      type: string
                    groupBy:
                      description: |-
                        groupBy makes one call for all the lines that share this value, such as $item.order_id. The
                        call reads those lines as $items. By default, one call is made for each line.
                      x-kubernetes-preserve-unknown-fields: true
                    idempotent:
                      description: |-
                        idempotent declares that the tool server acts only once for each idempotency key. Only if it
                        is true does an ordinary submit retry a call whose state is unknown or errored, with the same
                        key. Defaults to false.
                      type: boolean
                    keep:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        keep names the outputs that later calls and other tasks can read, such as id: $response.id.
                        With mode notify, it is refused with Invalid.
                      type: object
                    kinds:
                      description: |-
                        kinds restricts the call to lines of these kinds. A kind that the skill does not have is
                        refused with UnknownKind. By default, the call is made for every line.
                      items:
                        type: string
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    mode:
                      default: request
                      description: |-
                        mode is request or notify. The answer of a notify call is not kept, and its failure blocks
                        nothing. Defaults to request.
                      enum:
                      - request
                      - notify
                      type: string
                    name:
                      description: name identifies the call in $kept.<name> and $submitted[<task>.<name>].
                      pattern: ^[a-zA-Z0-9_][-_a-zA-Z0-9]{0,62}$
                      type: string
                    tool:
                      description: tool is the name of the tool on that server.
                      maxLength: 256
                      minLength: 1
                      type: string
                    undo:
                      description: |-
                        undo is the call that reverses this one. A playbook's undoOn says when it is sent. Write
                        undo: {} for a call that leaves nothing to undo. By default, a request cannot be undone, and
                        then nothing else in its journey is undone either.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: |-
                            args are the tool's arguments, with the syntax of a call's args. They can read $item, $items,
                            $args, $values, $params and $kept, which includes the outputs of the call that is undone. Defaults to $item.
                          type: object
                        tool:
                          description: |-
                            tool is the name of the tool on that server. Without it there is nothing to undo, and the
                            other fields are refused with OrphanField.
                          maxLength: 256
                          type: string
                        upstream:
                          description: |-
                            upstream is the name of the tool server. Any name that the Station does not have is refused
                            with UnknownUpstream. Defaults to the upstream of the call that is undone.
                          maxLength: 63
                          type: string
                        when:
                          description: |-
                            when is an expression over the same variables. If it is false, there is nothing to undo. If
                            it or args cannot be evaluated, the call cannot be undone. By default, the undo is always needed.
                          type: string
                      type: object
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
              suspend:
                description: |-
                  suspend withdraws the skill from service. Playbooks that name it still compile. Its pending
                  lines block the submit until they are removed. Defaults to false.
                type: boolean
              toolName:
                description: |-
                  toolName is the name of the tool in the agent's tool list. A name that another Skill or one
                  of Convoy's own tools has is refused with DuplicateName. Defaults to the Skill's name, with
                  each hyphen and dot replaced by an underscore.
                pattern: ^[a-zA-Z0-9_-]{1,64}$
                type: string
              values:
                description: |-
                  values are named expressions over what the guards can read, and over earlier values. Each is
                  evaluated when it is first read as $values.<name>. They are evaluated again at submit, and if
                  one that a line sends or shows has changed, the submit is refused with SelectionChanged.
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
              effect:
                description: effect is write if the skill has kinds, and read otherwise.
                type: string
              enforcement:
                description: enforcement is audit if the object or one of its guards
                  is in audit mode (a dry run), and enforce otherwise.
                type: string
              observedGeneration:
                description: |-
                  observedGeneration is the generation of the object that the conditions describe. It is -1
                  until the controller has seen the object.
                format: int64
                type: integer
              tool:
                description: tool is the skill's name in the agent's tool list, according
                  to the bundle in service.
                type: string
              wouldRefuse:
                description: |-
                  wouldRefuse is the number of calls that the object's rules in audit mode would have refused,
                  counted from when it first had such a rule.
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
