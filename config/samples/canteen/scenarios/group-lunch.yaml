- name: the model opens a group lunch, which a team pays for
  caller: &company {id: "system:serviceaccount:default:company-agent"}
  mode: enforce
  tools: &kitchen
    get_menu:
      dishes: [{id: curry, name: Curry, price: 9.5, available: true}]
      soups: [{id: leek, name: Leek soup, price: 4.5, available: true}]
    get_team: {budget: 1000}
    place_order: {order_id: order-7}
  steps:
    - &ask
      call: seek_guidance
      args: {request: lunch for the ten of us}
      scores: {group-lunch: 0.95}
      expect: {playbook: group-lunch}
    - call: choose_dishes
    - {call: add_to_selection, args: {offer: o1, quantity: 10}}
    - call: choose_handover
      args: {kind: pickup}
      expect: {refusal: MethodRuledOut}
    - &deliver
      call: choose_handover
      args: {kind: delivery, address: room 4}
    - call: charge_team
      args: {team: nobody}
      fail: [get_team]
      expect: {refusal: GuardFailed, message: no team of that name}
    - &charge
      call: charge_team
      args: {team: design}
      expect: {shown: [The order comes to 95.00, Take 95.00 from the budget of design]}
    - submit: true
      tools: {get_team: {budget: 94.99}}
      expect: {refusal: GuardFailed, message: budget of 94.99 does not cover this order of 95, sent: [{tool: get_team}]}
    - submit: true
      tools: {get_team: {budget: 95}}
      expect: {calls: {order: sent, delivery: sent, charge: sent}, playbook: null}

- name: a group that has soup collects it
  caller: *company
  mode: enforce
  tools: *kitchen
  steps:
    - *ask
    - call: choose_dishes
    - pick: 1
    - call: choose_handover
      args: {kind: delivery, address: room 4}
      expect: {refusal: MethodRuledOut}
    - call: choose_handover
      args: {kind: pickup}
      expect: {steps: {dishes: done, handover: done, billing: open}}

- name: a group lunch has a maximum price, whatever the budget is
  caller: *company
  mode: enforce
  tools: *kitchen
  steps:
    - *ask
    - call: choose_dishes
    - {call: add_to_selection, args: {offer: o1, quantity: 10}}
    - *deliver
    - *charge
    - {call: add_to_selection, args: {offer: o1, quantity: 43}}
    - submit: true
      expect: {refusal: GuardFailed, message: "at most 500, and this one comes to 503.5"}

- name: the group lunch is hidden from other callers
  caller: {id: diner}
  mode: enforce
  steps:
    - call: seek_guidance
      args: {request: lunch for the ten of us}
      scores: {group-lunch: 0.95}
      expect: {playbook: null, hidden: [group-lunch]}
    - call: start_playbook
      args: {playbook: group-lunch}
      expect: {refusal: UnknownPlaybook}
