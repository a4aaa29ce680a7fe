- name: a node is drained before it is restarted
  now: &noon 2026-03-02T12:00:00Z
  tools: &staging
    get_node: {environment: staging, drained: true}
  steps:
    - call: restart_node
      args: &node {node: n1}
      expect: {refusal: TaskWaiting, playbook: restart-a-node}
    - &drain {call: drain_node, args: *node}
    - call: restart_node
      args: {node: n2}
      tools: {get_node: {environment: staging, drained: false}}
      expect: {refusal: GuardFailed, message: not drained}
    - &restart
      call: restart_node
      args: *node
      tools: *staging
      expect: {calls: {restart: sent}, playbook: null}

- name: production waits for someone else on call
  now: *noon
  caller: &first {id: "system:serviceaccount:ops:runbook-oncall"}
  tools: &production
    get_node: {environment: production, drained: true}
  steps:
    - *drain
    - &ask
      call: restart_node
      args: {node: n1, environment: staging}
      expect: {lines: [restart], blockers: [ApprovalPending], sent: [{tool: get_node}]}
    - &blocked
      submit: true
      expect: {refusal: ApprovalPending, message: on-call, sent: []}
    - {approve: *first, expect: {refusal: NotAllowed}}
    - {approve: {id: "system:serviceaccount:ops:runbook-agent"}, expect: {refusal: NotAllowed}}
    - &approve {approve: &second {id: "system:serviceaccount:sre:runbook-oncall"}}
    - submit: true
      expect: {playbook: null, sent: [{tool: get_node}, {tool: restart_node, args: *node}]}
    - *drain
    - *ask

- name: an approval expires, and does not apply to another line
  now: *noon
  tools: *production
  steps:
    - *drain
    - *ask
    - *approve
    - wait: 30m
    - *blocked
    - *approve
    - remove: restart
    - *ask
    - *blocked

- name: a rejection reaches the agent
  now: *noon
  tools: *production
  steps:
    - *drain
    - *ask
    - {reject: *second, reason: a release is under way}
    - submit: true
      expect: {refusal: ApprovalRejected, message: a release is under way, sent: []}

- name: only three restarts an hour are allowed, across all callers
  now: *noon
  tools: *staging
  steps:
    - *drain
    - {call: restart_node, args: *node, fail: [restart_node], expect: {refusal: UpstreamRefused}}
    - *restart
    - wait: 20m
    - *drain
    - *restart
    - {<<: *drain, caller: *second}
    - {<<: *restart, caller: *second}
    - *drain
    - call: restart_node
      args: *node
      expect: {refusal: RateLimited, message: "try again in 40m, at 2026-03-02T13:00:00Z", lines: [], sent: [{tool: get_node}]}
    - wait: 40m
    - *restart

- name: a restart at night is sent, and is logged
  now: 2026-03-02T23:00:00Z
  tools: *staging
  steps:
    - *drain
    - call: restart_node
      args: *node
      expect: {wouldRefuse: GuardFailed, calls: {restart: sent}, hidden: [night]}
