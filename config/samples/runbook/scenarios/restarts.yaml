- name: a node is drained before it is restarted
  now: &noon 2026-03-02T12:00:00Z
  tools:
    get_node: {pool: staging, drained: false, ready: true}
  steps:
    - call: restart_node
      args: &node {node: n1}
      expect: {refusal: GuardFailed, message: n1 is not drained}
    - {call: drain_node, args: *node, expect: {playbook: restart-a-node}}
    - {call: uncordon_node, args: *node, expect: {refusal: TaskWaiting}}
    - call: restart_node
      args: *node
      tools: {get_node: {pool: staging, drained: true, ready: true}}
    - {call: uncordon_node, args: *node, expect: {playbook: null}}

- name: a node that was already drained stays drained
  now: *noon
  tools: &staging
    get_node: {pool: staging, drained: true, ready: true}
  steps:
    - {call: drain_node, args: *node, expect: {refusal: TaskSkipped}}
    - &restart
      call: restart_node
      args: *node
      expect: {calls: {restart: sent}, playbook: null}

- name: production waits for someone else on call
  now: *noon
  caller: &first {id: "system:serviceaccount:ops:runbook-oncall"}
  tools: &production
    get_node: {pool: production, drained: true, ready: true}
  steps:
    - &ask
      call: restart_node
      args: {node: n1, pool: staging}
      expect: {lines: [restart], blockers: [ApprovalPending], shown: [Restart n1 in the pool production]}
    - &blocked
      submit: true
      expect: {refusal: ApprovalPending, message: on-call, sent: []}
    - {approve: *first, expect: {refusal: NotAllowed}}
    - {approve: {id: "system:serviceaccount:ops:runbook-agent"}, expect: {refusal: NotAllowed}}
    - &approve {approve: &second {id: "system:serviceaccount:sre:runbook-oncall"}}
    - submit: true
      expect: {playbook: null, sent: [{tool: get_node}, {tool: restart_node, args: *node}, {tool: get_node}]}
    - *ask

- name: an approval expires, and does not apply to another line
  now: *noon
  tools: *production
  steps:
    - *ask
    - *approve
    - wait: 30m
    - *blocked
    - *approve
    - remove: restart
    - *ask
    - *blocked

- name: a rejection reaches the agent, which leaves and so uncordons the node
  now: *noon
  tools:
    get_node: {pool: production, drained: false, ready: true}
  steps:
    - {call: drain_node, args: *node}
    - {<<: *ask, tools: *production}
    - {reject: *second, reason: a release is under way}
    - submit: true
      expect: {refusal: ApprovalRejected, message: a release is under way, sent: []}
    - call: abandon_playbook
      args: {reason: the restart was rejected}
      expect: {playbook: null, sent: [{tool: uncordon_node, args: *node}]}

- name: only three restarts an hour are allowed in a pool, across all callers
  now: *noon
  tools: *staging
  steps:
    - {call: restart_node, args: *node, fail: [restart_node], expect: {refusal: UpstreamRefused}}
    - *restart
    - wait: 20m
    - *restart
    - {<<: *restart, caller: *second}
    - call: restart_node
      args: *node
      expect: {refusal: RateLimited, message: "try again in 40m, at 2026-03-02T13:00:00Z", lines: []}
    - {<<: *restart, room: other, tools: {get_node: {pool: edge, drained: true, ready: true}}}
    - {wait: 40m, tools: *staging}
    - *restart

- name: a restart at night is sent, and is logged
  now: 2026-03-02T23:00:00Z
  tools: *staging
  steps:
    - call: restart_node
      args: *node
      expect: {wouldRefuse: GuardFailed, calls: {restart: sent}, hidden: [night]}
