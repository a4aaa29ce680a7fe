- name: a pending order is cancelled once, for one of two reasons
  caller: &agent {id: shop-agent}
  tools: &shop
    find_user_id_by_email: customer-one
    get_user_details:
      orders: [A-1]
      payment_methods:
        card-1: {source: credit_card}
        paypal-1: {source: paypal}
        gift-1: {source: gift_card, balance: 12.5}
    get_order_details:
      status: pending
      items:
        - {item_id: kettle-1l, product_id: kettle, price: 30}
        - {item_id: kettle-1l, product_id: kettle, price: 30}
      payment_history: [{transaction_type: payment, amount: 60, payment_method_id: card-1}]
  steps:
    - call: cancel_pending_order
      args: &cancel {order_id: A-1, reason: no longer needed}
      expect: {refusal: GuardFailed, message: first identify}
    - &identify {call: find_user_id_by_email, args: {email: one@example.com}}
    - call: cancel_pending_order
      args: {<<: *cancel, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: cancel_pending_order
      args: {<<: *cancel, reason: too dear}
      expect: {refusal: InvalidArguments}
    - call: cancel_pending_order
      args: *cancel
      expect: {playbook: cancel-order, lines: [cancellation], shown: [Refund 60.00 USD]}
    - call: cancel_pending_order
      args: *cancel
      expect: {lines: [cancellation]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: cancel_pending_order, args: *cancel}

- name: an order whose payment method was changed is refunded once
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - call: cancel_pending_order
      args: *cancel
      tools:
        get_order_details:
          status: pending
          payment_history:
            - {transaction_type: payment, amount: 60, payment_method_id: card-1}
            - {transaction_type: payment, amount: 60, payment_method_id: paypal-1}
            - {transaction_type: refund, amount: 60, payment_method_id: card-1}
      expect: {shown: [Refund 60.00 USD]}

- name: an order that ships before the submit is not cancelled
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: cancel_pending_order, args: *cancel}
    - submit: true
      tools: {get_order_details: {status: processed}}
      expect:
        refusal: GuardFailed
        message: only a pending order allows this; it is processed
        sent: [{tool: get_user_details}, {tool: get_order_details}]

- name: a cancellation cannot be combined with another change
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: cancel_pending_order, args: *cancel}
    - call: modify_pending_order_payment
      args: {order_id: A-1, payment_method_id: paypal-1}
      expect: {refusal: PlaybookOpen, lines: [cancellation]}
