- name: a meal is ordered, then its delivery is booked with the order's id
  caller: &diner {id: diner}
  tools: &kitchen
    get_menu:
      dishes:
        - {id: curry, name: Curry, price: 9.5, available: true}
        - {id: pie, name: Pie, price: 12.5, available: false}
      soups:
        - {id: leek, name: Leek soup, price: 4.5, available: true}
    place_order: {order_id: order-7}
  steps:
    - call: choose_dishes
      expect: {refusal: ExclusiveSkill, message: meal-order, hidden: [group-lunch], sent: []}
    - &start
      call: start_playbook
      args: {playbook: meal-order}
      expect: {steps: {dishes: open, handover: waiting}}
    - call: choose_handover
      args: &delivery {kind: delivery, address: room 12}
      expect: {refusal: TaskWaiting}
    - call: choose_dishes
    - pick: 1
      expect: {refusal: GuardFailed, message: Pie is sold out}
    - pick: 0
      expect: {lines: [dish], sent: []}
    - submit: true
      expect: {refusal: RequiredTaskMissing, sent: []}
    - call: choose_handover
      args: {kind: delivery}
      expect: {refusal: GuardFailed, message: needs an address}
    - call: choose_handover
      args: *delivery
      expect: {steps: {dishes: done, handover: done, note: open}, shown: [The order comes to 9.50]}
    - &note
      call: courier_note
      args: {text: knock twice}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: place_order, args: {dishes: [{id: curry, quantity: 1}]}}
          - {tool: book_delivery, args: {order_id: order-7, address: room 12}}
          - {tool: tell_courier, args: {order_id: order-7, text: knock twice}}

- name: pickup replaces delivery, and the courier's note must then be removed
  caller: *diner
  tools: *kitchen
  steps:
    - *start
    - call: choose_dishes
    - pick: 0
    - {call: choose_handover, args: *delivery}
    - *note
    - call: choose_handover
      args: {kind: pickup}
      expect: {lines: [dish, note, pickup], blockers: [TaskSkipped]}
    - remove: note
    - submit: true
      expect: {sent: [{tool: place_order}, {tool: book_pickup, args: {order_id: order-7}}]}

- name: soup is not delivered, in whichever order it is chosen
  caller: *diner
  tools: *kitchen
  steps:
    - *start
    - call: choose_dishes
    - pick: 0
    - {call: choose_handover, args: *delivery}
    - pick: 2
    - submit: true
      expect: {refusal: MethodUnavailable, sent: []}
    - remove: delivery
    - call: choose_handover
      args: *delivery
      expect: {refusal: MethodUnavailable}

- name: the total follows the dishes that are added and removed
  caller: *diner
  tools: *kitchen
  steps:
    - *start
    - call: choose_dishes
    - {pick: 0, args: {quantity: 2}}
    - {call: choose_handover, args: {kind: pickup}, expect: {shown: [The order comes to 19.00]}}
    - call: choose_dishes
    - {pick: 2, expect: {shown: [The order comes to 23.50]}}
    - {remove: dish, expect: {shown: [The order comes to 4.50]}}
    - submit: true
      expect: {playbook: null}

- name: five portions are too many for one person
  caller: *diner
  tools: *kitchen
  steps:
    - *start
    - call: choose_dishes
    - {call: add_to_selection, args: {offer: o1, quantity: 5}}
    - {call: choose_handover, args: {kind: pickup}}
    - submit: true
      expect: {refusal: GuardFailed, message: at most 4 portions, sent: []}

- name: no courier is booked for an order that the kitchen did not accept
  caller: *diner
  tools: *kitchen
  steps:
    - *start
    - call: choose_dishes
    - pick: 0
    - {call: choose_handover, args: *delivery}
    - submit: true
      fail: [place_order]
      expect: {calls: {order: failed, delivery: held}, sent: [{tool: place_order}]}
    - submit: true
      expect: {calls: {order: sent, delivery: sent}, playbook: null}
