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
          Playbook is a procedure. It defines the tasks that a selection (the writes staged in a
          conversation) must cover before it is submitted, their order, and the alternative ways of doing
          them. While it is open in a room (a conversation), the gateway refuses writes that break it.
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
                  abandon says who may leave a journey (one run of the playbook) unfinished. By default, the
                  caller may, unless the journey has submitted something or was opened by an event.
                properties:
                  profiles:
                    description: |-
                      profiles lists the only profiles that may abandon or replace the journey. A profile that the
                      Station does not define is refused with UnknownProfile.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                type: object
              activation:
                description: |-
                  activation says who may open the playbook, and what opens it. By default, any caller may open
                  it, with start_playbook or through a Skill's autoTrigger.
                properties:
                  events:
                    description: events lists the types of automation event that open
                      the playbook.
                    items:
                      maxLength: 253
                      minLength: 1
                      type: string
                    maxItems: 32
                    type: array
                    x-kubernetes-list-type: atomic
                  examples:
                    description: examples lists requests that this playbook is meant
                      for, in the words that a person would use.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  exclusiveSkills:
                    description: |-
                      exclusiveSkills lists Skills that work only inside a playbook that lists them in this field.
                      Each must be the skill of one of the tasks, or it is refused with SkillNotInPlaybook.
                    items:
                      type: string
                    maxItems: 64
                    type: array
                    x-kubernetes-list-type: atomic
                  intent:
                    description: |-
                      intent describes what a person who needs this playbook wants. If it is set, the model may
                      open the playbook once the station is in enforce mode. Otherwise, the model only suggests the playbook.
                    maxLength: 1024
                    type: string
                  profiles:
                    description: |-
                      profiles lists the profiles that may open the playbook. It is hidden from all other callers.
                      A profile that the Station does not define is refused with UnknownProfile. By default, every
                      caller may open it.
                    items:
                      type: string
                    maxItems: 100
                    type: array
                    x-kubernetes-list-type: atomic
                  when:
                    description: |-
                      when is an expression over $caller, profiles and $memory that must be true for the playbook
                      to open. If intent is not set, it is also a trigger: while it is true, seek_guidance or a
                      write that belongs to one of the tasks opens the playbook, and while it cannot be evaluated,
                      such a write is refused. By default, there is no condition.
                    type: string
                type: object
              enforcement:
                description: |-
                  enforcement is enforce, or audit for a dry run on live traffic. In audit mode the playbook is
                  hidden from agents, blocks nothing and relaxes no other rule, and the calls that it would
                  have refused are logged as wouldRefuse. Defaults to enforce.
                enum:
                - enforce
                - audit
                type: string
              goal:
                description: |-
                  goal describes the result of the playbook in one sentence. Agents read it, and the model
                  ranks requests against it. Defaults to the Playbook's name.
                maxLength: 1024
                type: string
              station:
                description: |-
                  station is the name of the Station, in the same namespace, that enforces the playbook. While
                  that Station does not exist, the Playbook is not accepted, with the reason UnknownStation.
                maxLength: 63
                minLength: 1
                type: string
              submitGuards:
                description: |-
                  submitGuards are checks on the whole $selection. A guard that fails blocks the submit, and
                  refuses an immediate write.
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
                      description: message is the text that the agent receives when
                        the check fails.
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
                  tasks lists the playbook's tasks. Their calls are sent in this order, except where after,
                  param bindings or a Skill's dependsOn require another. A playbook that can never be completed
                  is refused with Invalid.
                items:
                  description: |-
                    Task is one thing that a playbook needs done. It must have exactly one of skill, oneOf and allOf,
                    or it is refused with TaskForm.
                  properties:
                    after:
                      description: |-
                        after lists the tasks that must be done before a line can be added for this task. A task that
                        does not exist is refused with UnknownTask, a loop with Cycle, and a task whose skill is a
                        read with AfterNeverDone.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    allOf:
                      description: |-
                        allOf makes the task a join that other tasks can name in after: it is done when all the
                        listed tasks are done. Fewer than two tasks are refused with JoinTooSmall. A join is not a
                        step, so required, label, after and guards on it are refused with JoinField.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    choose:
                      description: |-
                        choose says who picks the method from oneOf. With customer, the person picks any method whose
                        when is true. With rule, the first method whose when is true is used, so the method without a
                        when must come last, or it is refused with DefaultNotLast. Without oneOf, this field is
                        refused with OrphanField. Defaults to customer.
                      enum:
                      - customer
                      - rule
                      type: string
                    guards:
                      description: guards are checked in addition to the skill's own
                        guards while this playbook is open.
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
                            description: message is the text that the agent receives
                              when the check fails.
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
                      description: |-
                        kind restricts the task to one of its skill's kinds. A kind that the skill does not have is
                        refused with UnknownKind, and a kind without skill with OrphanField. By default, a line of
                        any of the skill's kinds does the task.
                      type: string
                    label:
                      description: |-
                        label is the title of the task that a person sees. If it is not set, refusals use the task's
                        name, and the list of steps uses the skill's name.
                      maxLength: 256
                      type: string
                    name:
                      description: |-
                        name identifies the task in after, allOf and $submitted[...]. A name that is used twice in
                        the playbook is refused with DuplicateName.
                      pattern: ^[\pL\pN_][-_\pL\pN]{0,62}$
                      type: string
                    oneOf:
                      description: |-
                        oneOf lists the methods of doing the task, of which a selection uses one. Fewer than two
                        methods are refused with ChoiceTooSmall. At least one method must have no when, or the list
                        is refused with ChoiceWithoutDefault.
                      items:
                        description: Method is one way of doing a task.
                        properties:
                          kind:
                            description: |-
                              kind restricts the method to one of its skill's kinds. Two methods that have a kind in common
                              are refused with KindShared. Defaults to all the skill's kinds.
                            type: string
                          name:
                            description: name identifies the method in the list of
                              steps and in refusals.
                            pattern: ^[\pL\pN_][-_\pL\pN]{0,62}$
                            type: string
                          params:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: params binds the skill's params, in the same
                              way as a task's params.
                            type: object
                          skill:
                            description: |-
                              skill is the name of the Skill whose line selects this method. It must be a write: a read is
                              refused with MethodWithoutKind.
                            type: string
                          when:
                            description: |-
                              when is a condition, and the method applies only while it is true. It has the same syntax as
                              a task's when. By default, the method always applies.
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
                        params binds the skill's params to outputs that another task's call kept. This task then
                        waits for that task. Each value must be exactly $submitted[<task>.<call>].<output>, or it is
                        refused with BindingForm. A param that the skill does not declare is refused with
                        UnknownParam.
                      type: object
                    required:
                      description: |-
                        required blocks the submit until the task is done. A required task is refused with
                        RequiredWithoutKind if its skill is a read, and with RequiredAfterOptional if it waits for an
                        optional task. Defaults to true.
                      type: boolean
                    skill:
                      description: |-
                        skill is the name of the Skill whose line (staged write) does the task. A Skill that does not
                        exist is refused with UnknownSkill, and one that another task of the playbook uses is refused
                        with SkillReused.
                      type: string
                    when:
                      description: |-
                        when is a condition, and the task is skipped while it is false. It may contain only tests of
                        the form "'kind' in $selection.kinds" or "'kind' not in $selection.kinds", combined with and,
                        or and not. Anything else is refused with WhenUnreadable, and a test of one of the task's own
                        kinds with WhenOwnKind. By default, the task always applies.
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
              opensBy:
                description: |-
                  opensBy is a comma-separated list of what can open the playbook in the bundle in service:
                  start, event, autoTrigger, when and model. The model opens it only once the station is in enforce mode.
                type: string
              tasks:
                description: tasks is the number of tasks in the playbook.
                format: int32
                type: integer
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
