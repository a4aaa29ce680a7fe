- name: the guide stops when a reboot brings the line back
  tools:
    get_line: &active {outage: false, suspended: false, overdue: 0}
    test_line: &routerFault {online: false, fault: router}
  steps:
    - &start {call: start_playbook, args: {playbook: no-internet}}
    - &read
      call: get_line
      args: &line {line: L-1}
    - {call: ship_router, args: *line, expect: {refusal: TaskWaiting}}
    - {call: book_engineer, args: *line, expect: {refusal: TaskSkipped}}
    - call: reboot_router
      args: *line
      tools: {test_line: &online {online: true, fault: ""}}
      expect: {playbook: null, sent: [{tool: reboot_router, args: *line}, {tool: test_line, args: *line}]}

- name: a router is replaced only after a reboot has not helped, and only for that line
  tools: {get_line: *active, test_line: *routerFault}
  steps:
    - *start
    - *read
    - {call: reboot_router, args: *line}
    - {call: ship_router, args: {line: L-2}, expect: {refusal: SubjectMismatch}}
    - {call: ship_router, args: *line}
    - {call: ship_router, args: *line, expect: {lines: [shipment]}}
    - submit: true
      expect: {playbook: null, sent: [{tool: ship_router, args: *line}]}
    - {call: ship_router, args: *line, expect: {refusal: GuardFailed, message: already been shipped for L-1}}

- name: a fault in the network gets one engineer
  tools: {get_line: *active, test_line: {online: false, fault: network}}
  steps:
    - *start
    - *read
    - {call: reboot_router, args: *line, expect: {refusal: TaskSkipped}}
    - {call: book_engineer, args: *line}
    - submit: true
      expect: {playbook: null, sent: [{tool: book_engineer, args: *line}]}
    - {call: book_engineer, args: *line, expect: {refusal: GuardFailed, message: already been booked for L-1}}
    - {call: book_engineer, args: {line: L-2}, expect: {lines: [visit]}}

- name: nothing is tested or repaired during an outage
  tools: {get_line: {outage: true, suspended: false, overdue: 0}}
  steps:
    - *start
    - {<<: *read, expect: {steps: {account: done, outage: open, person: open}, sent: [{tool: get_line}]}}
    - {call: book_engineer, args: *line, expect: {refusal: TaskSkipped}}
    - {call: watch_outage, args: *line, expect: {playbook: null}}

- name: a suspension is lifted before the line is tested
  tools: {get_line: {outage: false, suspended: true, overdue: 0}, test_line: *online}
  steps:
    - *start
    - {<<: *read, expect: {sent: [{tool: get_line}]}}
    - call: resume_line
      args: *line
      expect: {playbook: null, sent: [{tool: resume_line}, {tool: test_line}]}

- name: a customer with an overdue bill is transferred to a person
  tools: {get_line: {outage: false, suspended: true, overdue: 48}}
  steps:
    - *start
    - *read
    - {call: resume_line, args: *line, expect: {refusal: GuardFailed, message: overdue bill of 48}}
    - call: transfer_call
      args: {line: L-1, summary: the line is suspended for an overdue bill}
      expect: {playbook: null, sent: [{tool: transfer_call}]}

- name: a line that works gets no repair
  tools: {get_line: *active, test_line: *online}
  steps:
    - *start
    - *read
    - {call: reboot_router, args: *line, expect: {refusal: TaskSkipped}}
    - {call: book_engineer, args: *line, expect: {refusal: TaskSkipped}}

- name: starting with the router is no way around the tests
  tools: {test_line: {online: false, fault: network}}
  steps:
    - {call: reboot_router, args: *line, expect: {playbook: fix-router}}
    - {call: ship_router, args: *line, expect: {refusal: GuardFailed, message: "in the network, not in the router"}}
    - {call: abandon_playbook, args: {reason: the fault is in the network}, expect: {playbook: null, sent: []}}
    - call: book_engineer # This opens the guide, and the gateway makes the reads that come first.
      args: *line
      tools: {get_line: *active}
      expect: {playbook: no-internet, lines: [visit], sent: [{tool: get_line}, {tool: test_line}]}
