- name: the reply waits for the refund, and quotes it
  caller: &agent {id: "system:serviceaccount:default:support-agent"}
  tools: &helpdesk
    get_ticket: {ticket_id: T-1, paid: 150, compensated: 0}
    draft_reply: {draft: draft-1}
    refund: {id: refund-9}
    issue_credit: {id: credit-4}
  steps:
    - call: refund
      args: {amount: 20}
      expect: {refusal: DependencyMissing}
    - &read
      call: read_ticket
      args: {ticket_id: T-1}
    - call: reply
      args: {text: Sorry.}
      expect: {refusal: TaskWaiting, playbook: ticket, sent: []}
    - &refund
      call: refund
      args: {amount: 20}
      expect: {shown: [Refund 20.00 of the 150.00 paid]}
    - &reply
      call: reply
      args: {text: Sorry.}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_ticket}
          - {tool: refund, args: {ticket_id: T-1, amount: 20}}
          - {tool: send_reply, args: {draft: draft-1, refund_id: refund-9}}

- name: a credit replaces the refund, and no reply is sent until it is given
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - *refund
    - call: issue_credit
      args: {amount: 25}
      expect: {lines: [credit], shown: [Give 25.00 of the 150.00 paid as store credit]}
    - *reply
    - submit: true
      fail: [issue_credit]
      expect: {calls: {pay: failed, send: held}}
    - submit: true
      expect:
        sent:
          - {tool: get_ticket}
          - {tool: issue_credit}
          - {tool: send_reply, args: {draft: draft-1, refund_id: credit-4}}

- name: a reply that was written for a refund is not sent with a credit
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - *refund
    - {call: reply, args: {text: We have refunded 20.}}
    - {call: issue_credit, args: {amount: 25}, expect: {blockers: [LineStale]}}
    - {submit: true, expect: {refusal: LineStale}}
    - {call: reply, args: {text: You have a credit of 25.}, expect: {lines: [credit, reply], blockers: []}}
    - submit: true
      expect: {playbook: null, sent: [{tool: get_ticket}, {tool: issue_credit}, {tool: send_reply}]}

- name: compensation is paid once, and for no more than was paid
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - {call: refund, args: {amount: 150.01}, expect: &tooMuch {refusal: GuardFailed, message: "more than the customer paid, which is 150"}}
    - {call: issue_credit, args: {amount: 150.01}, expect: *tooMuch}
    - call: refund
      args: {amount: 5}
      tools: {get_ticket: {ticket_id: T-1, paid: 150, compensated: 20}}
      expect: &twice {refusal: GuardFailed, message: already had}
    - {call: issue_credit, args: {amount: 5}, expect: *twice}

- name: a large compensation needs a supervisor
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - call: refund
      args: {amount: 120}
      expect: {refusal: GuardFailed, message: only a supervisor}
    - call: read_ticket
      args: {ticket_id: T-1}
      caller: &supervisor {id: "system:serviceaccount:default:support-supervisor"}
    - call: refund
      args: {amount: 120}
      caller: *supervisor
      expect: {lines: [refund]}

- name: a conversation is restricted to one ticket
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - call: read_ticket
      args: {ticket_id: T-2}
      tools: {get_ticket: {ticket_id: T-2, complaint: a late desk}}
      expect: {refusal: MemoryConflict, hidden: [a late desk]}

- name: an assigned ticket opens the journey, which only a supervisor may abandon
  caller: *agent
  steps:
    - event: ticket.assigned
    - call: get_selection
      expect: {playbook: ticket}
    - call: abandon_playbook
      args: {reason: too hard}
      expect: {refusal: NotAllowed, playbook: ticket}

- name: a customer who cannot be compensated is passed to a supervisor
  caller: *agent
  tools: {get_ticket: {ticket_id: T-3, paid: 118, compensated: 59}}
  steps:
    - event: ticket.assigned
    - {call: read_ticket, args: {ticket_id: T-3}}
    - {call: refund, args: {amount: 59}, expect: *twice}
    - &escalate
      call: escalate
      args: {reason: wants more}
      expect: {blockers: []}
    - submit: true
      expect: {playbook: null, sent: [{tool: escalate_ticket, args: {ticket_id: T-3, reason: wants more}}]}

- name: an escalation drops the refund and the reply that were staged
  caller: *agent
  tools: *helpdesk
  steps:
    - *read
    - *refund
    - *reply
    - *escalate
    - submit: true
      expect: {playbook: null, lines: [], sent: [{tool: escalate_ticket}]}
