- name: each node is healthy before the next one is touched
  now: &noon 2026-03-02T12:00:00Z
  tools:
    list_nodes: {nodes: [n1, n2]}
    get_node: &working {pool: staging, drained: false, ready: true}
    restart_node: &restarted {previous_release: "1.0"}
  steps:
    - &start {call: start_playbook, args: {playbook: rolling-restart}}
    - &list {call: list_nodes, args: {pool: staging}, expect: {sent: [{tool: list_nodes}, {tool: get_node, args: &n1 {node: n1}}]}}
    - {call: drain_node, args: &n2 {node: n2}, expect: {refusal: SubjectMismatch, sent: []}}
    - {call: drain_node, args: *n1}
    - call: restart_node
      args: *n1
      tools: {get_node: &back {pool: staging, drained: true, ready: true}}
      expect: {sent: [{tool: get_node}, {tool: restart_node, args: *n1}, {tool: get_node, args: *n1}]}
    - {call: drain_node, args: *n2, expect: {refusal: SubjectMismatch}}
    - call: uncordon_node
      args: *n1
      tools: {get_node: *working}
      expect: {sent: [{tool: uncordon_node, args: *n1}, {tool: get_node, args: *n2}]}
    - {call: drain_node, args: *n2}
    - {call: restart_node, args: *n2, tools: {get_node: *back}}
    - {call: uncordon_node, args: *n2, expect: {playbook: null}}

- name: a node that does not come back is rolled back and uncordoned, and the rolling restart stops
  now: *noon
  tools: &three
    list_nodes: {nodes: [n1, n2, n3]}
    get_node: *working
    restart_node: *restarted
  steps:
    - *start
    - *list
    - {call: drain_node, args: *n1}
    - {call: restart_node, args: *n1, tools: {get_node: *back}}
    - {call: uncordon_node, args: *n1, tools: {get_node: *working}}
    - {call: drain_node, args: *n2}
    - call: restart_node
      args: *n2
      tools: {get_node: {pool: staging, drained: true, ready: false}}
      expect:
        playbook: null
        updates: [read, timedOut, undone, undo]
        shown: ["Finished runs that stay in place: 1."]
        calls: {restart: sent}
        unsettled: 0

- name: a restart that fails is undone by an uncordon
  now: *noon
  tools: *three
  steps:
    - *start
    - *list
    - {call: drain_node, args: *n1}
    - call: restart_node
      args: *n1
      tools: {get_node: *back}
      fail: [restart_node]
      expect:
        refusal: UpstreamRefused
        playbook: null
        sent: [{tool: get_node}, {tool: restart_node}, {tool: uncordon_node, args: *n1}]

- name: an agent that leaves midway puts the node back, newest change first
  now: *noon
  tools: *three
  steps:
    - {call: drain_node, args: *n1, expect: {playbook: restart-a-node}}
    - {call: restart_node, args: *n1, tools: {get_node: *back}}
    - call: abandon_playbook
      args: {reason: the release was withdrawn}
      expect:
        playbook: null
        sent: [{tool: roll_back_node, args: {node: n1, release: "1.0"}}, {tool: uncordon_node, args: *n1}]

- name: once a node is finished, the way out is to page the on-call engineer
  now: *noon
  tools: *three
  steps:
    - *start
    - *list
    - {call: drain_node, args: *n1}
    - {call: restart_node, args: *n1, tools: {get_node: *back}}
    - {call: uncordon_node, args: *n1, tools: {get_node: *working}}
    - {call: abandon_playbook, args: {reason: the error rate is rising}, expect: {refusal: NotAllowed}}
    - call: page_on_call
      args: {summary: the error rate has risen since n1 was restarted}
      expect: {playbook: null, sent: [{tool: page_on_call}]}
