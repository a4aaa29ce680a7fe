- name: nothing to submit, or a digest of another selection
  steps:
    - {submit: true, expect: {refusal: EmptySelection}}
    - {call: drink, args: {name: $caller.id, table: 9007199254740993}}
    - {call: submit_selection, args: {digest: empty}, expect: {refusal: SelectionChanged, sent: []}}
    - {submit: true, expect: {lines: [], sent: [{tool: pour, args: {name: $caller.id, table: 9007199254740993}}]}}

- name: tasks are sent in their order, a conditional one after its kind, and then the other lines
  steps:
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: donate}
    - {call: seat, args: {row: C}}
    - {call: handover, args: {kind: mobile}}
    - {call: drink}
    - {call: glass}
    - {call: seat, args: {row: B}}
    - submit: true
      expect:
        playbook: null
        sent: [{tool: book, args: {row: C}}, {tool: book, args: {row: B}}, {tool: sendTickets, args: {}}, {tool: give}, {tool: pour}, {tool: pack}]

- name: a failure holds back only what depends on it
  steps:
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: seat}
    - {call: handover, args: {kind: mobile}}
    - {call: drink}
    - {call: glass}
    - {submit: true, fail: [pour], expect: {calls: {book: sent, send: sent, pour: failed, pack: held}, lines: [drink, glass], playbook: night-out}}
    - {submit: true, expect: {playbook: null, sent: [{tool: pour}, {tool: pack}]}}

- name: a submit guard checks the whole selection
  steps:
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: seat}
    - {call: handover, args: {kind: post}}
    - {call: seat}
    - {call: seat, expect: {blockers: [GuardFailed]}}
    - {submit: true, expect: {refusal: GuardFailed, message: two seats at most, sent: []}}
    - {remove: seat, expect: {blockers: []}}

- name: a task is sent line by line, and each line reads what it kept
  tools: {charge: {id: p-1}}
  steps:
    - {call: start_playbook, args: {playbook: joining}}
    - {call: membership}
    - {call: membership}
    - submit: true
      expect:
        sent: [{tool: charge}, {tool: greet}, {tool: enrol, args: {payment: p-1}}, {tool: charge}, {tool: greet}, {tool: enrol}]

- name: a notify that fails holds nothing back, and is tried again
  tools: {charge: {id: p-1}}
  steps:
    - {call: start_playbook, args: {playbook: joining}}
    - {call: membership}
    - {call: donate}
    - {submit: true, fail: [greet], expect: {calls: {charge: sent, greet: failed, enrol: sent, give: sent}}}
    - {submit: true, expect: {playbook: null, sent: [{tool: greet}]}}

- name: an output that never came holds the call that reads it
  steps:
    - {call: membership}
    - {submit: true, expect: {calls: {charge: sent, greet: sent, enrol: held}}}
    - {remove: membership, expect: {refusal: PartlySent}}

- name: a line with no calls is submitted when all the others are
  caller: teacher
  steps:
    - {call: start_playbook, args: {playbook: school-trip}}
    - {call: terms}
    - {call: seat}
    - {call: coach}
    - {submit: true, fail: [book], expect: {calls: {book: failed, park: held}, lines: [consent, seat, bay]}}
    - {submit: true, expect: {lines: [], playbook: null}}

- name: a bound param is never sent empty, nor one that nothing sets
  tools: {draft: {draft: 4}, repay: {ref: null}}
  steps:
    - {call: apology, room: outside}
    - {submit: true, room: outside, expect: {calls: {mail: held}, sent: []}}
    - {call: complaint}
    - {call: repay}
    - {call: apology}
    - {submit: true, expect: {calls: {settle: sent, mail: held}, sent: [{tool: repay}]}}

- name: a binding needs one answer
  tools: {draft: {draft: 4}, repay: {ref: r-9}}
  steps:
    - {call: complaint}
    - {call: repay}
    - {call: repay}
    - {call: apology, expect: {blockers: [BindingAmbiguous]}}
    - {remove: repayment}
    - {submit: true, expect: {sent: [{tool: repay}, {tool: mail, args: {draft: 4, ref: r-9}}]}}

- name: an unknown call is not sent again, and its skill takes no new line
  steps:
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: seat}
    - {call: handover, args: {kind: post}}
    - {submit: true, timeout: [book], expect: {calls: {book: unknown, send: held}}}
    - {submit: true, expect: {calls: {book: unknown, send: held}, sent: []}}
    - {call: seat, expect: {refusal: OutcomeUnknown}}
    - {remove: seat, expect: {refusal: PartlySent}}
    - {call: abandon_playbook, expect: {refusal: PartlySent}}
    - {call: start_playbook, args: {playbook: gala, replace: true}, expect: {refusal: PartlySent}}
    - {wait: 25h, expect: {playbook: null, lines: []}}
    - {call: seat, expect: {refusal: OutcomeUnknown}}

- name: an unknown call that is idempotent is sent again, and a later refusal does not make it failed
  steps:
    - {call: donate, args: {amount: 5}}
    - {submit: true, timeout: [give], expect: {calls: {give: unknown}}}
    - {submit: true, fail: [give], expect: {calls: {give: unknown}}}
    - {submit: true, expect: {lines: [], sent: [{tool: give, args: {amount: 5}}]}}

- name: a line that may have been sent cannot be replaced
  steps:
    - {call: print, timeout: [print], expect: {refusal: OutcomeUnknown, lines: [printout]}}
    - {call: handover, args: {kind: post}, expect: {refusal: PartlySent}}

- name: immediate lines keep the order and the submit guards, and complete the journey
  steps:
    - {call: drink}
    - {call: doors, expect: {refusal: TaskWaiting, playbook: evacuation}}
    - {call: lights, fail: [lights], expect: {refusal: UpstreamRefused, lines: [drink], steps: {lights: open, doors: waiting, announce: waiting}}}
    - {call: lights, expect: {sent: [{tool: lights}]}}
    - {call: doors, args: {locked: true}, expect: {refusal: GuardFailed, sent: []}}
    - {call: doors, expect: {playbook: evacuation}}
    - {call: announce, expect: {playbook: null, lines: [drink]}}

- name: an immediate line waits for one whose outcome is unknown
  steps:
    - {call: lights, timeout: [lights], expect: {refusal: OutcomeUnknown}}
    - {call: doors, expect: {refusal: TaskWaiting, sent: []}}
