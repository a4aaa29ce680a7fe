- name: an optional task waits, and does not block
  steps:
    - call: accounting
      expect: {refusal: TaskWaiting, message: "Votre comptabilité : il faut d'abord terminer Votre société", playbook: open-company}
    - {call: formation, expect: {blockers: [], steps: {formation: done, accounting: open}}}
    - {call: accounting, expect: {lines: [company, bookkeeping]}}
    - {submit: true, expect: {playbook: null}}

- name: a choice is required, comes second, and takes one method
  steps:
    - {call: start_playbook, args: {playbook: take-meal-order}}
    - {call: takeDeliveryOption, args: {kind: pickup}, expect: {refusal: TaskWaiting}}
    - {call: takeMealSelection, args: {kind: dish}}
    - submit: true
      expect: {refusal: RequiredTaskMissing, message: "ajoutez d'abord pickup ou delivery"}
    - {call: takeDeliveryOption, args: {kind: pickup}}
    - {call: takeDeliveryOption, args: {kind: delivery}, expect: {lines: [dish, delivery]}}
    - {call: gift-wrap, expect: {refusal: TaskSkipped, message: "emballage ne s'applique pas à cette sélection"}}
    - {call: takeMealSelection, args: {kind: gift}}
    - {call: gift-wrap}
    - {submit: true, expect: {playbook: null}}

- name: a binding makes the order, and reads the method that was taken
  tools: {draftReply: {ref: d-1}, credit: {id: c-7}}
  steps:
    - {call: start_playbook, args: {playbook: ticket}}
    - {call: repondre, expect: {refusal: TaskWaiting, message: "Réponse : il faut d'abord terminer Geste", sent: []}}
    - {call: avoir}
    - {call: rembourser, expect: {refusal: MethodTaken}}
    - {call: repondre, expect: {sent: [{tool: draftReply}]}}
    - submit: true
      expect:
        sent: [{tool: credit}, {tool: sendReply, args: {body: {draft: d-1, refund_id: c-7}}}]
