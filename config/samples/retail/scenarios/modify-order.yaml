- name: items are swapped once, for available variants that the customer can pay for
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
      payment_history: [{amount: 60, payment_method_id: card-1}]
    get_product_details:
      variants:
        kettle-1l: {price: 30, available: true}
        kettle-2l: {price: 42.5, available: true}
        kettle-3l: {price: 75, available: false}
  steps:
    - call: modify_pending_order_items
      args: &items {order_id: A-1, item_ids: [kettle-1l], new_item_ids: [kettle-2l], payment_method_id: gift-1}
      expect: {refusal: GuardFailed, message: first identify}
    - &identify {call: find_user_id_by_email, args: {email: one@example.com}}
    - call: modify_pending_order_items
      args: {<<: *items, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: modify_pending_order_items
      args: {<<: *items, item_ids: [boots-40]}
      expect: {refusal: GuardFailed, message: "which are kettle-1l, kettle-1l"}
    - call: modify_pending_order_items
      args: {<<: *items, new_item_ids: [kettle-2l, kettle-2l]}
      expect: {refusal: GuardFailed, message: one new item for each}
    - call: modify_pending_order_items
      args: {<<: *items, new_item_ids: [kettle-1l]}
      expect: {refusal: GuardFailed, message: must differ}
    - call: modify_pending_order_items
      args: {<<: *items, new_item_ids: [boots-40]}
      expect: {refusal: GuardFailed, message: same product}
    - call: modify_pending_order_items
      args: {<<: *items, new_item_ids: [kettle-3l]}
      expect: {refusal: GuardFailed, message: kettle-3l is not available}
    - call: modify_pending_order_items
      args: {<<: *items, payment_method_id: card-2}
      expect: {refusal: GuardFailed, message: no such payment method}
    - call: modify_pending_order_items
      args: {<<: *items, item_ids: [kettle-1l, kettle-1l], new_item_ids: [kettle-2l, kettle-2l]}
      expect: {refusal: GuardFailed, message: 12.50 USD does not cover 25.00 USD}
    - call: modify_pending_order_items
      args: *items
      expect: {playbook: modify-order, shown: [Charge 12.50 USD]}
    - call: modify_pending_order_items
      args: *items
      expect: {lines: [item-change]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: get_product_details}
          - {tool: modify_pending_order_items, args: *items}

- name: an order that ships before the submit keeps its items
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: modify_pending_order_items, args: *items}
    - submit: true
      tools: {get_order_details: {status: processed}}
      expect:
        refusal: GuardFailed
        message: only a pending order
        sent: [{tool: get_user_details}, {tool: get_order_details}]

- name: a pending order gets a new address
  caller: *agent
  tools: *shop
  steps:
    - call: modify_pending_order_address
      args: &address {order_id: A-1, address1: 2 Other Road, address2: "", city: Boston, state: MA, country: USA, zip: "02108"}
      expect: {refusal: GuardFailed, message: first identify}
    - *identify
    - call: modify_pending_order_address
      args: {<<: *address, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: modify_pending_order_address
      args: {<<: *address, address1: 2 Otter Road}
      expect: {playbook: modify-order}
    - call: modify_pending_order_address
      args: *address
      expect: {lines: [shipping-address]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: modify_pending_order_address, args: *address}

- name: an order that ships before the submit keeps its address
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: modify_pending_order_address, args: *address}
    - submit: true
      tools: {get_order_details: {status: processed}}
      expect:
        refusal: GuardFailed
        message: only a pending order
        sent: [{tool: get_user_details}, {tool: get_order_details}]

- name: a pending order gets another payment method, once
  caller: *agent
  tools: *shop
  steps:
    - call: modify_pending_order_payment
      args: &payment {order_id: A-1, payment_method_id: paypal-1}
      expect: {refusal: GuardFailed, message: first identify}
    - *identify
    - call: modify_pending_order_payment
      args: {<<: *payment, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: modify_pending_order_payment
      args: {<<: *payment, payment_method_id: card-2}
      expect: {refusal: GuardFailed, message: no such payment method}
    - call: modify_pending_order_payment
      args: {<<: *payment, payment_method_id: card-1}
      expect: {refusal: GuardFailed, message: already paid with}
    - call: modify_pending_order_payment
      args: {<<: *payment, payment_method_id: gift-1}
      expect: {refusal: GuardFailed, message: does not cover}
    - call: modify_pending_order_payment
      args: *payment
      expect: {playbook: modify-order, shown: [Charge 60.00 USD to paypal-1]}
    - call: modify_pending_order_payment
      args: *payment
      expect: {lines: [payment-change]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: modify_pending_order_payment, args: *payment}
    - call: modify_pending_order_payment
      args: *payment
      tools:
        get_order_details:
          status: pending
          payment_history: [{amount: 60, payment_method_id: card-1}, {payment_method_id: paypal-1}, {payment_method_id: card-1}]
      expect: {refusal: GuardFailed, message: changed only once}

- name: an order that ships before the submit keeps its payment method
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: modify_pending_order_payment, args: *payment}
    - submit: true
      tools: {get_order_details: {status: processed}}
      expect:
        refusal: GuardFailed
        message: only a pending order
        sent: [{tool: get_user_details}, {tool: get_order_details}]
