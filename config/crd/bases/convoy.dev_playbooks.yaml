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
          conversation) must cover, the reads that come before and after them, their order, and the ways
          out. While it is open in a room (a conversation), the gateway refuses writes that break it.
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
              result:
                additionalProperties:
                  x-kubernetes-preserve-unknown-fields: true
                description: |-
                  result is what this playbook gives to a playbook that runs it as a task. That playbook reads
                  it as $result[<task>].<name>, once all the lines of this one are sent. Its expressions can
                  read what values can. By default, the result is empty.
                type: object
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
              tasks:
                description: |-
                  tasks lists the playbook's tasks. Their calls are sent in this order, except where after,
                  param bindings or a Skill's dependsOn require another. A playbook that can never be completed
                  is refused with Invalid.
                items:
                  description: |-
                    Task is one thing that a playbook needs done. It must have exactly one of skill, read, oneOf,
                    allOf and playbook, or it is refused with TaskForm. A field that its form cannot have is refused
                    with OrphanField.
                  properties:
                    after:
                      description: |-
                        after lists the tasks that must be done before a line can be added for this task, or before a
                        read counts for it. A task that does not exist is refused with UnknownTask, a loop with
                        Cycle, and a task that has a read in skill instead of read with AfterNeverDone.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    again:
                      description: |-
                        again lets the task use the write skill of an earlier task that it waits for, directly or
                        not. Each of those tasks then takes one line. Defaults to false.
                      type: boolean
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
                        when must come last, or it is refused with DefaultNotLast. With clm, the model scores the
                        person's request against each method's intent, and picks a method once its choices have been
                        proved. Without oneOf, this field is refused with OrphanField. Defaults to customer.
                      enum:
                      - customer
                      - rule
                      - clm
                      type: string
                    dependsOn:
                      description: |-
                        dependsOn adds to the dependsOn of the task's skill while this playbook is open. A Skill that
                        does not exist is refused with UnknownSkill.
                      items:
                        type: string
                      maxItems: 64
                      type: array
                      x-kubernetes-list-type: atomic
                    exit:
                      description: |-
                        exit makes a write task a way out, such as a transfer to a person. Missing required tasks do
                        not block its line. A submit sends only that line and those that it waits for, drops the
                        journey's other pending lines, and ends the journey as exited. Defaults to false.
                      type: boolean
                    fallback:
                      description: |-
                        fallback names the method to use under choose: clm when the model may pick but is not sure.
                        A name that is no method is refused with UnknownMethod. By default, the person then chooses.
                      type: string
                    finishWhen:
                      description: |-
                        finishWhen is an expression over $response. If it is true of the answer of a read step that is
                        done, the tasks of this playbook that wait for the step, directly or not, are skipped. By
                        default, no answer skips them.
                      type: string
                    forEach:
                      description: |-
                        forEach is a list of at most 200 elements, or an expression that returns one. The task's
                        playbook runs once for each element, in order, and subject reads the element as $each. A run
                        opens when the one before it has sent all its lines and done its required steps. An empty
                        list skips the task. By default, the playbook runs once.
                      x-kubernetes-preserve-unknown-fields: true
                    guards:
                      description: |-
                        guards are checked in addition to the skill's own guards while this playbook is open. On a
                        read step they never refuse the read: one that fails them does not count.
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
                        name identifies the task in after, allOf, $read[...], $result[...] and $submitted[...]. A
                        name that is used twice in the playbook is refused with DuplicateName.
                      pattern: ^[\pL\pN_][-_\pL\pN]{0,62}$
                      type: string
                    onOpen:
                      description: |-
                        onOpen has the gateway make the read of a read step as soon as the step is open, and give the
                        answer to the agent. The agent's own read then counts only if it has the same arguments. By
                        default, the agent makes the read.
                      properties:
                        args:
                          additionalProperties:
                            x-kubernetes-preserve-unknown-fields: true
                          description: |-
                            args are the arguments of the skill, with the syntax of a call's args. They can read
                            $read[<step>], $result[<task>], $subject and $values. While they cannot be evaluated, nothing
                            is read. By default, there are no arguments.
                          type: object
                        interval:
                          description: |-
                            interval is the time between two reads while the step's until is false. Without until it is
                            refused with OrphanField, and zero is refused with Invalid. Defaults to 2s.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                        timeout:
                          description: |-
                            timeout is how long the gateway keeps reading while the step's until is false. The step then
                            stays open, which is a failure for undoOn. Without until it is refused with OrphanField, and
                            zero or more than 10m is refused with Invalid. Defaults to 30s.
                          pattern: ^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$
                          type: string
                      type: object
                    oneOf:
                      description: |-
                        oneOf lists the methods of doing the task. A selection uses one of them if they are writes,
                        and any of them if they are reads. A mix of both is refused with TaskForm, and fewer than two
                        methods with ChoiceTooSmall. At least one method must have no when, or the list is refused
                        with ChoiceWithoutDefault.
                      items:
                        description: |-
                          Method is one way of doing a task. It must have exactly one of skill and read, or it is refused
                          with TaskForm.
                        properties:
                          examples:
                            description: |-
                              examples lists requests that this method is meant for, in the words that a person would use.
                              Without choose: clm, they are refused with OrphanField.
                            items:
                              maxLength: 2048
                              type: string
                            maxItems: 100
                            type: array
                            x-kubernetes-list-type: atomic
                          exit:
                            description: exit makes this method a way out, in the
                              same way as a task's exit. Defaults to false.
                            type: boolean
                          intent:
                            description: |-
                              intent describes what a person who needs this method wants. Under choose: clm, a method
                              without it is refused with Invalid. Anywhere else, it is refused with OrphanField.
                            maxLength: 1024
                            type: string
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
                          read:
                            description: read is the name of a Skill that is a read.
                              It works as a task's read does.
                            type: string
                          skill:
                            description: |-
                              skill is the name of the Skill whose line selects this method. It must be a write: a read is
                              refused with MethodWithoutKind.
                            type: string
                          subject:
                            additionalProperties:
                              x-kubernetes-preserve-unknown-fields: true
                            description: subject adds to the task's subject, for the
                              calls of this method.
                            maxProperties: 16
                            type: object
                          when:
                            description: |-
                              when is a condition, and the method applies only while it is true. It has the same syntax as
                              a task's when, and the task waits for the steps that it reads. By default, the method always
                              applies.
                            type: string
                        required:
                        - name
                        type: object
                      maxItems: 16
                      type: array
                      x-kubernetes-list-type: atomic
                    params:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        params binds the skill's params, whatever the agent passes. Each value is
                        $submitted[<task>.<call>].<output>, or a path into $read[<step>], $result[<task>], $subject or
                        $values. Anything else is refused with BindingForm. This task waits for the tasks that it
                        reads. A param that the skill does not declare is refused with UnknownParam.
                      type: object
                    playbook:
                      description: |-
                        playbook is the name of another Playbook, which runs as this task and is done when its
                        required tasks are. Its steps are listed as <task>/<step>. A Playbook that does not exist is
                        refused with UnknownPlaybook, and a loop with Cycle. A depth of more than 4 playbooks, or more
                        than 256 steps in all, is refused with Invalid.
                      maxLength: 253
                      type: string
                    read:
                      description: |-
                        read makes the task a read step, and names its Skill. The step is done by a read that answers
                        without an error, agrees with subject, passes guards, and is made after everything that the
                        step waits for has been sent or done. Expressions read the latest such answer as
                        $read[<name of the task>]. A Skill that is a write is refused with TaskForm.
                      type: string
                    required:
                      description: |-
                        required keeps the journey open until the task is done. It also blocks the submit, unless the
                        task waits for a pending line to be sent. A required task is refused with RequiredWithoutKind
                        if its skill is a read, and with RequiredAfterOptional if it waits for an optional task.
                        Defaults to true, except for an exit.
                      type: boolean
                    restage:
                      description: |-
                        restage is for a write whose content depends on earlier lines, such as a message that quotes a
                        refund. Once a line that the task waits for, directly or not, has been replaced or removed, the
                        task's pending line blocks the submit with LineStale until it is removed or replaced too. On a
                        task that is not a write, it is refused with OrphanField. Defaults to false.
                      type: boolean
                    skill:
                      description: |-
                        skill is the name of the Skill whose line (staged write) does the task. A Skill that does not
                        exist is refused with UnknownSkill. One that another task also uses is refused with
                        SkillReused, unless the later task has again or both are exits. For a read, use read.
                      type: string
                    subject:
                      additionalProperties:
                        x-kubernetes-preserve-unknown-fields: true
                      description: |-
                        subject says what a call is about. Each key names a variable, and its value is an expression
                        over $args, or $item for a skill with offers. All steps must agree on each variable: a write
                        that does not is refused with SubjectMismatch, and such a read does not count. Expressions
                        read a variable as $subject.<name>. On a task with playbook, it sets variables of that
                        playbook from this one's expressions. By default, the task accepts a call about anything.
                      maxProperties: 16
                      type: object
                    until:
                      description: |-
                        until is an expression over $response. A read step is done only while it is true of the
                        latest answer. By default, any answer does the step.
                      type: string
                    when:
                      description: |-
                        when is a condition, and the task is skipped while it is false. It can contain the tests
                        "'kind' in $selection.kinds" and "'kind' not in $selection.kinds", and any expression over
                        $read[<step>], $result[<task>], $subject and $values. The task waits for the steps that it
                        reads. Any other variable is refused with WhenUnreadable, so put it in one of the playbook's
                        values. A test of one of the task's own kinds is refused with WhenOwnKind. By default, the
                        task always applies.
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-type: atomic
              tools:
                description: |-
                  tools is all or step. With step, while this playbook is open, the room's tool list has only
                  Convoy's own tools, the reads, and the writes of the steps that can take a line. A write that
                  is no task of the playbook is then refused with OutsidePlaybook. Defaults to all.
                enum:
                - all
                - step
                type: string
              undoOn:
                description: |-
                  undoOn lists when the gateway sends the undo of each call that this playbook has sent, newest
                  first. With failure, it does so when a tool server rejects a call or cannot be reached, or
                  when an onOpen wait times out. With leave, it does so when the journey is abandoned, is
                  replaced, expires or is ended by an admin. Nothing is undone unless every request that was
                  sent has an undo. By default, nothing is undone.
                items:
                  enum:
                  - failure
                  - leave
                  type: string
                maxItems: 2
                type: array
                x-kubernetes-list-type: atomic
              values:
                description: |-
                  values are named expressions, which the playbook's other expressions read as $values.<name>.
                  They let a when depend on a fact, a total or the output of a call. A name that is read but
                  not declared is refused with ExpressionInvalid.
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
                maxItems: 64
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
