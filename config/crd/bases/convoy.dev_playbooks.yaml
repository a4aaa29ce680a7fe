---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: playbooks.convoy.dev
spec:
  group: convoy.dev
  names:
    categories:
    - convoy
    kind: Playbook
    listKind: PlaybookList
    plural: playbooks
    singular: playbook
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.station
      name: Station
      type: string
    - jsonPath: .status.tasks
      name: Tasks
      type: integer
    - jsonPath: .status.opensBy
      name: Opens by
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
          Playbook is a procedure: the tasks that a selection must cover before it is submitted, their
          order, and the choices between ways of doing them. While it is open in a room, it is the law.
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
            description: spec says what opens the playbook, and what it requires.
            properties:
              abandon:
                description: |-
                  abandon says who may leave the playbook unfinished. Absent, the caller may, unless the journey
                  has submitted something or an event opened it.
                properties:
                  profiles:
                    description: profiles are the only ones that may abandon or replace
                      the journey.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              activation:
                description: |-
                  activation says who may open the playbook, and what opens it. Absent, anyone may, with
                  start_playbook or through a Skill's autoTrigger.
                properties:
                  events:
                    description: events are the types of automation event that open
                      the playbook.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  examples:
                    description: examples are requests that call for this playbook,
                      as a person would word them.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  exclusiveSkills:
                    description: |-
                      exclusiveSkills work only inside a playbook that lists them here. Each must be the skill of one
                      of the tasks (SkillNotInPlaybook).
                    items:
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  intent:
                    description: |-
                      intent says what a person who needs this playbook wants. With it, the model may open the
                      playbook once the station is in enforce. Absent, the model only suggests it.
                    maxLength: 1024
                    type: string
                  profiles:
                    description: profiles are those that may open the playbook. Others
                      never hear of it. Absent, everyone may.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  when:
                    description: |-
                      when is an expression over $caller, profiles and $memory that must be true for the playbook to
                      open. With no intent it is also a trigger: while it is true, seek_guidance or a write of one of
                      the tasks opens the playbook, and while it cannot be evaluated such a write is refused.
                    type: string
                type: object
              enforcement:
                description: |-
                  enforcement is audit to try the playbook on live traffic. Agents then see nothing of it, it blocks
                  and lifts nothing, and what it would have refused is logged as wouldRefuse. Absent, it is enforce.
                enum:
                - enforce
                - audit
                type: string
              goal:
                description: |-
                  goal is the result that the playbook leads to, in one sentence. Agents read it, and it is
                  ranked. Absent, it is the name.
                maxLength: 1024
                type: string
              station:
                description: station is the Station, in this namespace, that upholds
                  the playbook.
                maxLength: 63
                minLength: 1
                type: string
              submitGuards:
                description: |-
                  submitGuards judge the whole $selection. One that fails blocks the submit, and refuses an
                  immediate write.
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
              tasks:
                description: |-
                  tasks are the playbook's tasks. Their calls go out in this order, as far as after, bindings
                  and dependsOn allow.
                items:
                  description: |-
                    Task is one thing that a playbook needs done. It has exactly one of skill, oneOf and allOf
                    (TaskForm).
                  properties:
                    after:
                      description: |-
                        after names the tasks that must be done before this one takes a line. A loop is refused with
                        Cycle, and a wait for a read with AfterNeverDone.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    allOf:
                      description: |-
                        allOf makes the task a meeting point for after: it is done when all of these are. It is no
                        step, so it takes no required, label, after or guards (JoinField).
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    choose:
                      description: |-
                        choose says who picks among oneOf. With customer, the default, the person picks any method whose
                        when holds. With rule, it is the first whose when holds, so the one with no when comes last
                        (DefaultNotLast).
                      enum:
                      - customer
                      - rule
                      type: string
                    guards:
                      description: guards are added to the skill's own while this
                        playbook is open.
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
                            description: message is what the agent is told when the
                              check fails.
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
                    kind:
                      description: kind keeps the task to one of its skill's kinds.
                        Absent, any of them does it.
                      type: string
                    label:
                      description: |-
                        label is the task's title as a person reads it. Absent, refusals use its name, and the stepper
                        its skill's.
                      maxLength: 256
                      type: string
                    name:
                      description: name is how after, allOf and $submitted[...] refer
                        to the task.
                      pattern: ^[\pL\pN_][-_\pL\pN]{0,62}$
                      type: string
                    oneOf:
                      description: |-
                        oneOf lists the ways of doing the task, of which a selection takes one. It needs two or more
                        (ChoiceTooSmall), one of them with no when (ChoiceWithoutDefault).
                      items:
                        description: Method is one way of doing a task.
                        properties:
                          kind:
                            description: |-
                              kind keeps the method to one of its skill's kinds. Absent, it takes them all. No two methods
                              take the same kind (KindShared).
                            type: string
                          name:
                            description: name names the method in the stepper and
                              in refusals.
                            pattern: ^[\pL\pN_][-_\pL\pN]{0,62}$
                            type: string
                          params:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: params binds the skill's params, like a task's
                              params.
                            type: object
                          skill:
                            description: skill is the write whose line takes this
                              method. A read is refused with MethodWithoutKind.
                            type: string
                          when:
                            description: when makes the method apply only while it
                              is true. It is written like a task's when.
                            type: string
                        required:
                        - name
                        - skill
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    params:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        params binds the skill's params to what another task's call kept, each written exactly as
                        $submitted[<task>.<call>].<output> (BindingForm). This task then waits for that one.
                      type: object
                    required:
                      description: |-
                        required blocks the submit until the task is done. Absent, it is true. A required task cannot
                        be a read (RequiredWithoutKind), or wait for an optional task (RequiredAfterOptional).
                      type: boolean
                    skill:
                      description: skill is the Skill whose line does the task. A
                        skill serves one task of a playbook (SkillReused).
                      type: string
                    when:
                      description: |-
                        when skips the task while it is false. It is made of "'kind' in $selection.kinds" and "not in",
                        joined by and, or and not (WhenUnreadable), and looks for no kind of its own (WhenOwnKind).
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
            required:
            - station
            - tasks
            type: object
          status:
            default:
              observedGeneration: -1
            description: status says whether the playbook is being served.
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
              opensBy:
                description: |-
                  opensBy lists what opens the playbook in the bundle in service, with commas between: start,
                  event, autoTrigger, when, and model once the station is in enforce.
                type: string
              tasks:
                description: tasks is how many tasks the playbook has.
                format: int32
                type: integer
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
