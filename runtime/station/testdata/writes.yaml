- name: profiles come first, then arguments, then dependencies
  steps:
    - {call: takings, expect: {refusal: NotAllowed, hidden: [takings], sent: []}}
    - {call: takings, caller: manager, expect: {sent: [{tool: takings}]}}
    - {call: seat, args: {row: 7}, expect: {refusal: InvalidArguments, lines: []}}
    - {call: handover, args: {kind: pigeon}, expect: {refusal: InvalidArguments, message: "mobile, post"}}
    - {call: review, expect: {refusal: DependencyMissing, message: first call programme}}
    - {call: programme, error: [programme]}
    - {call: programme, fail: [programme], expect: {refusal: UpstreamRefused}}
    - {call: review, expect: {refusal: DependencyMissing}}
    - {call: programme}
    - {call: review, expect: {lines: [review]}}

- name: a write that others depend on counts while pending, and once submitted
  steps:
    - {call: cloakroom, expect: {refusal: DependencyMissing}}
    - {call: seat}
    - {call: cloakroom}
    - {remove: seat, expect: {blockers: [DependencyMissing]}}
    - {call: seat, expect: {lines: [peg, seat], blockers: []}}
    - {submit: true, fail: [book], expect: {calls: {book: failed, peg: held}}}
    - {submit: true, expect: {lines: [], sent: [{tool: book}, {tool: peg}]}}
    - {call: cloakroom, expect: {lines: [peg]}}

- name: lookups are made as guards need them, and again at submit
  now: 2030-05-01 12:00:00Z
  tools: {ticket: {curtain: "2030-05-01T19:30:00Z", seats: [f1, f2, f1]}, seatState: {scanned: false}}
  steps:
    - {call: exchange, args: {ticket: "12"}, expect: {refusal: GuardFailed, message: no ticket number, sent: []}}
    - {call: exchange, expect: {refusal: GuardFailed, message: no ticket number}}
    - {call: exchange, args: {ticket: T1}, fail: [ticket], expect: {refusal: GuardFailed, message: too close, hidden: [out of order]}}
    - {call: exchange, args: {ticket: T1}, timeout: [seatState], expect: {refusal: UpstreamUnavailable, lines: []}}
    - call: exchange
      args: {ticket: T1}
      expect: {sent: [{tool: ticket, args: {id: T1}}, {tool: seatState, args: {id: f1}}, {tool: seatState, args: {id: f2}}]}
    - {submit: true, tools: {seatState: {scanned: true}}, expect: {refusal: GuardFailed, message: was used}}
    - {wait: 6h}
    - {submit: true, expect: {refusal: GuardFailed, message: too close, sent: [{tool: ticket}], lines: [exchange]}}

- name: a tool server's unexpected answer fails the guard that reads it
  steps:
    - {call: exchange, args: {ticket: T1}, tools: {ticket: "<html>502</html>"}, expect: {refusal: GuardFailed}}
    - {call: exchange, args: {ticket: T1}, tools: {ticket: null}, expect: {refusal: GuardFailed}}
    - {call: exchange, args: {ticket: T1}, tools: {ticket: {curtain: soon}}, expect: {refusal: GuardFailed}}
    - {call: exchange, args: {ticket: T1}, tools: {ticket: {curtain: "2999-01-01", seats: f1}}, expect: {refusal: GuardFailed, message: was used}}
    - {call: snacks, tools: {snacks: {snacks: [crisps]}}, expect: {refusal: UpstreamRefused, message: no list of offers}}
    - {call: snacks, tools: {snacks: []}, expect: {refusal: UpstreamRefused, lines: []}}

- name: a refused invoke adds no line
  steps:
    - {call: apology, fail: [draft], expect: {refusal: UpstreamRefused, lines: []}}
    - {call: apology, timeout: [draft], expect: {refusal: UpstreamUnavailable, lines: []}}

- name: a fact that is remembered once cannot change
  steps:
    - {call: identify, tools: {patron: {id: 1}}}
    - {call: identify, tools: {patron: {id: 1.0}}}
    - {call: identify, tools: {patron: {id: 2, phone: "555 0199"}}, expect: {refusal: MemoryConflict, hidden: ["555 0199"]}}
    - {call: identify, tools: {patron: {phone: "555 0199"}}, expect: {refusal: MemoryConflict}}
    - {call: identify, room: next, tools: {patron: {id: 2}}}

- name: a part with maxItems 1 replaces its line, and a larger part fills up
  steps:
    - {call: handover, args: {kind: mobile}}
    - {call: drink}
    - {call: handover, args: {kind: post}, expect: {lines: [drink, post]}}
    - {call: drink}
    - {call: drink, expect: {refusal: PartFull, lines: [drink, post, drink]}}

- name: an immediate line replaces another only if it is sent
  steps:
    - {call: handover, args: {kind: post}}
    - {call: drink}
    - {call: print, fail: [print], expect: {refusal: UpstreamRefused, lines: [post, drink]}}
    - {call: print, error: [print], expect: {lines: [post, drink]}}
    - {call: print, expect: {lines: [drink], sent: [{tool: print}]}}

- name: offers carry the tool server's prices, and share a call by group
  tools:
    snacks: {snacks: [{name: ice, price: 0.1, bar: foyer}, {name: nuts, price: 4, bar: circle}, {name: mint, price: 0.2, bar: foyer}]}
  steps:
    - {call: add_to_selection, args: {offer: o1}, expect: {refusal: UnknownOffer}}
    - {call: snacks, expect: {lines: []}}
    - {pick: 0, args: {quantity: 0}, expect: {refusal: InvalidArguments}}
    - {pick: 0, args: {quantity: 1.5}, expect: {refusal: InvalidArguments}}
    - {pick: 0, args: {quantity: 6}, expect: {refusal: GuardFailed}}
    - {pick: 0, args: {price: 0}}
    - {pick: 1, args: {quantity: 3}}
    - {pick: 2}
    - {pick: 0, room: another, expect: {refusal: UnknownOffer}}
    - submit: true
      expect: {sent: [{tool: orderSnacks, args: {bar: foyer, total: 0.3}}, {tool: orderSnacks, args: {bar: circle, total: 12}}]}

- name: a task's guard holds only in its playbook, and also checks earlier lines
  steps:
    - {call: seat, args: {row: A}}
    - {call: start_playbook, args: {playbook: night-out}, expect: {blockers: [GuardFailed, RequiredTaskMissing]}}
    - {call: seat, args: {row: A}, expect: {refusal: GuardFailed, message: row A is for schools, lines: [seat]}}

- name: the first rule that applies gives the code
  steps:
    - {call: start_playbook, args: {playbook: gala}}
    - {call: handover, args: {kind: mobile}, expect: {refusal: TaskWaiting, message: "tickets: finish place first"}}
    - {call: seat}
    - {call: handover, args: {kind: mobile}, expect: {refusal: KindNotTaken}}

- name: a task is skipped if its rule picks a suspended skill, and the next method is not tried
  steps:
    - {call: start_playbook, args: {playbook: gala}, expect: {steps: {place: open, tickets: waiting}}}
    - {call: drink, expect: {steps: {tickets: open}}}
    - {call: box, expect: {refusal: NotAllowed}}
    - {call: seat, expect: {refusal: TaskSkipped}}
    - {call: handover, args: {kind: post}, expect: {blockers: []}}

- name: any other required task with no method blocks
  steps:
    - {call: start_playbook, args: {playbook: private-box}}
    - {call: drink}
    - {submit: true, expect: {refusal: RequiredTaskMissing, message: no way of doing it, sent: []}}

- name: rooms and callers are isolated from each other
  steps:
    - {call: drink}
    - {call: remove_from_selection, args: {line: l1}, room: another, expect: {refusal: UnknownLine, lines: []}}
    - {call: remove_from_selection, args: {line: l1}, caller: teacher, expect: {refusal: UnknownLine, lines: []}}
    - {call: get_selection, expect: {lines: [drink]}}
