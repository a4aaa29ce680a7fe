# What the demo adds to the canteen for its lunch hour.
skills:
  # No playbook uses these two skills, so the console suggests one from the order in the traffic.
  - metadata: {name: redirect-order}
    spec:
      station: canteen
      cognitive: {objective: deliver an order that was already sent to another address}
      immediate: true
      kinds: [{name: redirection, label: $item.address}]
      submit: [{name: redirect, tool: book_delivery}]
  - metadata: {name: warn-courier}
    spec:
      station: canteen
      cognitive: {objective: tell the courier of a change to an order that was already sent}
      immediate: true
      kinds: [{name: warning, label: $item.text}]
      submit: [{name: warn, tool: tell_courier}]
auditGuard:
  check: $selection.items | filter(.skill == 'choose-dishes') | sum(.item.price * .item.quantity) <= 25
  message: a meal costs at most 25
  enforcement: audit
