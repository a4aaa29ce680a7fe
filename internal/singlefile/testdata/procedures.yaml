# Read steps, a sub-playbook with a loop, an undo, an exit and a choice by the model, with names that must be renamed.
skills:
  listNodes: {invoke: {method: list}}
  getNode: {invoke: {method: get}}
  drainNode:
    immediate: true
    kinds:
      drain:
        key: $args.node
    submit:
      - name: drain
        method: drain
        undo: {method: uncordon, args: {node: $item.node}}
  restartNode: {immediate: true, kinds: [restart], submit: [{name: restart, method: restart, undo: {}}]}
  pageOnCall: {immediate: true, kinds: [page], submit: [{name: page, method: page}]}
  sendMail: {kinds: [mail]}
  postInChat: {kinds: [chat]}

playbooks:
  Restart a node:
    undo_on: failure
    values:
      busy: $($read[firstLook].pods > 0)
      limit: {value: 50}
    result: {node: $subject.node}
    submit_guard: {check: "len($selection.items) < 9", message: too many lines}
    tasks:
      firstLook:
        read: getNode
        subject: {node: $args.node}
        finish_when: $response.retired
      drain:
        skill: drainNode
        subject: {node: $args.node}
        when: $values.busy
        depends_on: getNode
        guards: [{check: "$read[firstLook].pods <= $values.limit", message: too many pods}]
      restart: {skill: restartNode, subject: {node: $args.node}, after: [firstLook, drain]}
      healthy:
        read: getNode
        after: [restart]
        until: $response.ready
        on_open:
          args: {node: $subject.node}
          timeout: 10s
      giveUp: {skill: pageOnCall, exit: true}

  roll-pool:
    tools: step
    tasks:
      pool:
        read: listNodes
        on_open: {args: {pool: web}}
      each:
        playbook: Restart a node
        for_each: $read[pool].names
        subject: {node: $each}

  announce:
    tasks:
      before:
        choose: clm
        fallback: mail
        one_of:
          mail: {skill: sendMail, intent: write to the customers, examples: [tell everyone by mail]}
          chat: {skill: postInChat, intent: tell the team}
      afterwards: {skill: sendMail, after: before, again: true}
