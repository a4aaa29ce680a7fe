- name: leaving drops the lines of the playbook's tasks, and no others
  steps:
    - {call: abandon_playbook, expect: {refusal: NoPlaybookOpen}}
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: seat}
    - {call: drink}
    - {call: start_playbook, args: {playbook: night-out}, expect: {lines: [seat, drink]}}
    - {call: start_playbook, args: {playbook: gala}, expect: {refusal: PlaybookOpen}}
    - {call: start_playbook, args: {playbook: nothing, replace: true}, expect: {refusal: UnknownPlaybook, playbook: night-out}}
    - {call: start_playbook, args: {playbook: joining, replace: true}, expect: {playbook: joining, lines: [drink]}}
    - {call: membership}
    - {call: abandon_playbook, expect: {playbook: null, lines: [drink]}}

- name: only a named profile leaves, and the model then only suggests
  mode: enforce
  steps:
    - {call: terms, caller: teacher, scores: {school-trip: 0.9}, expect: {playbook: school-trip}}
    - {call: abandon_playbook, caller: teacher, expect: {refusal: NotAllowed}}
    - {call: start_playbook, caller: teacher, args: {playbook: gala, replace: true}, expect: {refusal: NotAllowed}}
    - {call: terms, caller: manager, scores: {school-trip: 0.9}}
    - {call: abandon_playbook, caller: manager, expect: {playbook: null}}
    - {call: terms, caller: manager, scores: {school-trip: 0.99}, expect: {playbook: null, band: suggest, candidates: [school-trip]}}

- name: a journey that has submitted something cannot be left
  steps:
    - {call: lights}
    - {call: abandon_playbook, expect: {refusal: NotAllowed, playbook: evacuation}}

- name: a journey with only optional tasks left completes at a write that is none of them
  steps:
    - {call: lights}
    - {call: doors, expect: {playbook: evacuation}}
    - {call: programme, expect: {playbook: evacuation}}
    - {call: drink, expect: {playbook: null}}

- name: a journey with only optional tasks left completes when another playbook opens
  steps:
    - {call: lights}
    - {call: doors}
    - {call: start_playbook, args: {playbook: gala}, expect: {playbook: gala}}

- name: an idle room is emptied, and each call delays that
  steps:
    - {call: identify, tools: {patron: {id: 1}}}
    - {call: start_playbook, args: {playbook: night-out}}
    - {call: drink}
    - {wait: 23h, expect: {playbook: night-out}}
    - {wait: 23h, expect: {playbook: night-out}}
    - {wait: 24h, expect: {playbook: null, lines: []}}
    - {call: identify, tools: {patron: {id: 2}}}
