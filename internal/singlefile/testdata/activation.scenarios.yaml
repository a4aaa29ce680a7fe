- name: a forbidden journey is never offered
  mode: enforce
  steps:
    - {call: seek_guidance, args: &ask {request: lunch}, scores: {group-lunch: 0.99}, expect: {playbook: null, hidden: [group-lunch]}}

- name: the score falls into a band
  mode: enforce
  caller: &staff {id: kiosk, groups: [staff]}
  steps:
    - {call: seek_guidance, args: *ask, scores: {group-lunch: 0.49}, expect: {band: observe, playbook: null}}
    - {call: seek_guidance, args: *ask, scores: {group-lunch: 0.5}, expect: {band: suggest, candidates: [group-lunch], playbook: null}}
    - {call: seek_guidance, args: *ask, scores: {group-lunch: 0.9, birthday: 0.86}, expect: {band: suggest, playbook: null}}
    - {call: seek_guidance, args: *ask, scores: {group-lunch: 0.85}, expect: {band: enforce, playbook: group-lunch}}

- name: a new station only observes, and an exclusive skill needs its playbook
  caller: *staff
  steps:
    - {call: orderTrays, scores: {group-lunch: 0.99}, expect: {playbook: null}}
    - {call: orderCake, expect: {refusal: ExclusiveSkill}}
    - {call: start_playbook, args: {playbook: birthday}}
    - {call: orderCake}
