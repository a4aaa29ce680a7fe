- name: a loop runs a renamed playbook, whose steps read renamed skills
  tools:
    list: {names: [a, b]}
    get: {pods: 3, retired: false, ready: true}
  steps:
    - {call: start_playbook, args: {playbook: roll-pool}, expect: {sent: [{tool: list, args: {pool: web}}]}}
    - call: getNode
      args: {node: a}
      expect: {steps: {pool: done, each/firstLook: done, each/drain: open, each/restart: waiting, each/healthy: waiting, each/giveUp: open}}
    - {call: drainNode, args: {node: b}, expect: {refusal: SubjectMismatch}}
    - {call: drainNode, args: {node: a}, expect: {sent: [{tool: drain}]}}
    - {call: restartNode, args: {node: a}, expect: {sent: [{tool: restart}, {tool: get, args: {node: a}}]}}
    - {call: drainNode, args: {node: b}, expect: {refusal: TaskWaiting}}
    - {call: pageOnCall, expect: {playbook: null}}

- name: a guard reads a step and a value
  tools: {get: {pods: 51, retired: false}}
  steps:
    - {call: start_playbook, args: {playbook: restart-a-node}}
    - {call: getNode, args: {node: a}}
    - {call: drainNode, args: {node: a}, expect: {refusal: GuardFailed, message: too many pods}}

- name: a wait that times out undoes the drain
  tools: {get: {pods: 3, retired: false, ready: false}}
  steps:
    - {call: start_playbook, args: {playbook: restart-a-node}}
    - {call: getNode, args: {node: a}}
    - {call: drainNode, args: {node: a}}
    - {call: restartNode, args: {node: a}, expect: {playbook: null, updates: [read, timedOut, undone, undo]}}
