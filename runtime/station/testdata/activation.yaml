- name: what a caller may not open is never named
  mode: enforce
  steps:
    - {call: start_playbook, args: {playbook: school-trip}, expect: {refusal: UnknownPlaybook}}
    - {call: coach, scores: {school-trip: 1}, expect: {refusal: NotAllowed, hidden: [school-trip]}}
    - call: seek_guidance
      args: {request: thirty pupils}
      scores: {school-trip: 1, coach: 1, takings: 1, box: 1}
      expect: {band: observe, playbook: null, hidden: [school-trip, a class, coach, takings, book a box]}

- name: an exclusive skill works only in its playbook
  caller: teacher
  steps:
    - {call: coach, expect: {refusal: ExclusiveSkill, message: school-trip}}
    - {call: start_playbook, args: {playbook: gala}}
    - {call: coach, expect: {refusal: ExclusiveSkill}}
    - {call: start_playbook, args: {playbook: school-trip, replace: true}, expect: {steps: {seats: open, terms: open, coach: waiting}}}
    - {call: seat}
    - {call: coach, expect: {refusal: TaskWaiting}}
    - {call: terms}
    - {call: coach, expect: {lines: [seat, consent, bay]}}

- name: a read's autoTrigger opens its playbook, unless another is open
  steps:
    - {call: complaint, expect: {playbook: amends}}
    - {call: start_playbook, args: {playbook: gala, replace: true}}
    - {call: complaint, expect: {playbook: gala, sent: [{tool: complaint}]}}
    - {call: lights, expect: {refusal: PlaybookOpen, sent: []}}

- name: if several playbooks have a true when, seek_guidance suggests all and a write opens the first
  caller: critic
  steps:
    - {call: seek_guidance, args: {request: hello}, expect: {band: suggest, candidates: [press-night, press-tour], playbook: null}}
    - {call: drink, expect: {playbook: null}}
    - {call: interview, expect: {playbook: press-night}}
    - {call: press_kit, expect: {steps: {kit: done, interview: done}}}

- name: the only playbook with a true when opens at seek_guidance, in any mode
  tools: {patron: {id: 1, risky: true}}
  steps:
    - {call: identify}
    - {call: seek_guidance, args: {request: hello}, expect: {playbook: vetting}}

- name: a trigger that cannot be evaluated refuses the writes of its tasks
  steps:
    - {call: gift_card, expect: {refusal: RuleUnreadable, hidden: [vetting]}}
    - {call: drink}
    - {call: identify, tools: {patron: {id: 1, risky: false}}}
    - {call: gift_card, expect: {playbook: null}}
    - {call: identify, tools: {patron: {id: 1}}}
    - {submit: true, expect: {refusal: RuleUnreadable, sent: []}}

- name: a submit runs the triggers again
  tools: {patron: {id: 1, risky: false}}
  steps:
    - {call: identify}
    - {call: gift_card}
    - {call: start_playbook, args: {playbook: joining}}
    - {call: membership}
    - {call: identify, tools: {patron: {id: 1, risky: true}}}
    - {submit: true, expect: {refusal: PlaybookOpen, sent: []}}
    - {call: abandon_playbook}
    - {submit: true, expect: {refusal: RequiredTaskMissing, playbook: vetting, sent: []}}
    - {call: id_check}
    - {submit: true, expect: {sent: [{tool: verify}, {tool: loadCard}]}}

- name: an event waits until no playbook is open
  steps:
    - {call: lights}
    - {call: doors}
    - {event: show.moved, expect: {playbook: evacuation}}
    - {call: announce, expect: {playbook: rescheduling, sent: [{tool: announce}]}}
    - {call: abandon_playbook, expect: {refusal: NotAllowed}}

- name: starting another playbook cannot bypass an event
  steps:
    - {event: trip.approved, caller: teacher}
    - {call: start_playbook, caller: teacher, args: {playbook: night-out}, expect: {refusal: PlaybookOpen, playbook: school-trip}}

- name: an event for a caller who is not eligible opens nothing
  steps:
    - {event: trip.approved}
    - {call: seat, expect: {playbook: null}}

- name: in observe mode the agent sees nothing from the model
  steps:
    - {call: seek_guidance, args: {request: two seats}, scores: {night-out: 0.97}, expect: {band: observe, candidates: [], hidden: ["0.97"]}}
    - {call: seat, scores: {night-out: 0.97}, expect: {band: null, playbook: null, hidden: [night-out]}}

- name: in suggest mode nothing opens
  mode: suggest
  steps:
    - {call: seat, scores: {night-out: 1}, expect: {band: suggest, candidates: [night-out], playbook: null, lines: [seat]}}

- name: the bounds of the bands and of the margin are included
  mode: enforce
  caller: teacher
  steps:
    - {call: seat, room: a, scores: {night-out: 0.499}, expect: {band: null}}
    - {call: seat, room: b, scores: {night-out: 0.5}, expect: {band: suggest}}
    - {call: seat, room: c, scores: {night-out: 0.85, school-trip: 0.849}, expect: {playbook: night-out}}
    - {call: seat, room: d, scores: {night-out: 0.93, school-trip: 0.88}, expect: {playbook: null, candidates: [night-out, school-trip]}}
    - {call: seat, room: e, scores: {night-out: 0.931, school-trip: 0.88}, expect: {band: enforce, playbook: night-out}}

- name: the model opens only a playbook with an intent, and at a write only one with a task for it
  mode: enforce
  steps:
    - {call: seek_guidance, args: {request: the gala}, scores: {gala: 1}, expect: {band: suggest, playbook: null}}
    - {call: seek_guidance, args: {request: a drink}, scores: {drink: 1}, expect: {band: suggest, candidates: []}}
    - {call: drink, scores: {night-out: 1}, expect: {band: null, playbook: null}}

- name: a playbook that opens at a write stays open if it refuses that write
  mode: enforce
  steps:
    - {call: handover, args: {kind: post}, scores: {night-out: 0.9}, expect: {refusal: TaskWaiting, playbook: night-out, lines: []}}

- name: the model never replaces an open playbook
  mode: enforce
  steps:
    - {call: start_playbook, args: {playbook: joining}}
    - {call: seek_guidance, args: {request: seats}, scores: {night-out: 1}, expect: {band: suggest, candidates: [night-out], playbook: joining}}
    - {call: seat, scores: {night-out: 1}, expect: {playbook: joining}}
