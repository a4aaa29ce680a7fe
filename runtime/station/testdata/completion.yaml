- name: a line that can still be removed does not complete a journey by making a task skipped
  caller: {id: bot, groups: [bots]}
  steps:
    - {call: start_playbook, args: {playbook: rehearsal}}
    - {call: drink}
    - {call: announce, expect: {playbook: rehearsal, sent: [{tool: announce}]}}
    - {remove: drink, expect: {playbook: rehearsal, steps: {announce: done, terms: open}}}

- name: once that line is submitted, the task is skipped
  caller: {id: bot, groups: [bots]}
  steps:
    - {call: start_playbook, args: {playbook: rehearsal}}
    - {call: drink}
    - {call: announce}
    - {submit: true, expect: {playbook: null, sent: [{tool: pour}]}}
