- name: items are exchanged once, for available variants that the customer can pay for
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
      status: delivered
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
    - call: exchange_delivered_order_items
      args: &exchange {order_id: A-1, item_ids: [kettle-1l], new_item_ids: [kettle-2l], payment_method_id: gift-1}
      expect: {refusal: GuardFailed, message: first identify}
    - &identify {call: find_user_id_by_email, args: {email: one@example.com}}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, item_ids: [boots-40]}
      expect: {refusal: GuardFailed, message: "which are kettle-1l, kettle-1l"}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, new_item_ids: [kettle-2l, kettle-2l]}
      expect: {refusal: GuardFailed, message: one new item for each}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, new_item_ids: [kettle-1l]}
      expect: {refusal: GuardFailed, message: must differ}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, new_item_ids: [boots-40]}
      expect: {refusal: GuardFailed, message: same product}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, new_item_ids: [kettle-3l]}
      expect: {refusal: GuardFailed, message: kettle-3l is not available}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, payment_method_id: card-2}
      expect: {refusal: GuardFailed, message: no such payment method}
    - call: exchange_delivered_order_items
      args: {<<: *exchange, item_ids: [kettle-1l, kettle-1l], new_item_ids: [kettle-2l, kettle-2l]}
      expect: {refusal: GuardFailed, message: 12.50 USD does not cover 25.00 USD}
    - call: exchange_delivered_order_items
      args: *exchange
      expect: {playbook: exchange-items, shown: [Charge 12.50 USD]}
    - call: exchange_delivered_order_items
      args: *exchange
      expect: {lines: [exchange]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: get_product_details}
          - {tool: exchange_delivered_order_items, args: *exchange}

- name: a cheaper variant earns a refund, and one of the same price costs nothing
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - call: exchange_delivered_order_items
      args: *exchange
      tools: {get_product_details: {variants: {kettle-2l: {price: 24.75, available: true}}}}
      expect: {shown: [Refund 5.25 USD]}
    - call: exchange_delivered_order_items
      args: *exchange
      tools: {get_product_details: {variants: {kettle-2l: {price: 30, available: true}}}}
      expect: {shown: [No price difference]}

- name: a price that rises before the submit is shown before it is charged
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: exchange_delivered_order_items, args: {<<: *exchange, payment_method_id: card-1}}
    - submit: true
      tools: {get_product_details: {variants: {kettle-2l: {price: 45, available: true}}}}
      expect: {refusal: SelectionChanged, shown: [Charge 15.00 USD]}
    - submit: true
      expect: {calls: {request: sent}}

- name: an order that is returned before the submit is not exchanged
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: exchange_delivered_order_items, args: *exchange}
    - submit: true
      tools: {get_order_details: {status: return requested}}
      expect:
        refusal: GuardFailed
        message: only a delivered order
        sent: [{tool: get_user_details}, {tool: get_order_details}]
