- name: items are returned once, and refunded to the original payment method or a gift card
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
  steps:
    - call: return_delivered_order_items
      args: &return {order_id: A-1, item_ids: [kettle-1l, kettle-1l], payment_method_id: card-1}
      expect: {refusal: GuardFailed, message: first identify}
    - &identify {call: find_user_id_by_email, args: {email: one@example.com}}
    - call: return_delivered_order_items
      args: {<<: *return, order_id: B-1}
      expect: {refusal: GuardFailed, message: no such order}
    - call: return_delivered_order_items
      args: {<<: *return, item_ids: [kettle-1l, kettle-1l, kettle-1l]}
      expect: {refusal: GuardFailed, message: "which are kettle-1l, kettle-1l"}
    - call: return_delivered_order_items
      args: {<<: *return, item_ids: []}
      expect: {refusal: GuardFailed, message: choose from the items}
    - call: return_delivered_order_items
      args: {<<: *return, payment_method_id: card-2}
      expect: {refusal: GuardFailed, message: no such payment method}
    - call: return_delivered_order_items
      args: {<<: *return, payment_method_id: paypal-1}
      expect: {refusal: GuardFailed, message: original payment method}
    - call: return_delivered_order_items
      args: {<<: *return, item_ids: [kettle-1l], payment_method_id: gift-1}
      expect: {playbook: return-items, shown: [Refund 30.00 USD]}
    - call: return_delivered_order_items
      args: *return
      expect: {lines: [return], shown: [Refund 60.00 USD]}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: get_user_details}
          - {tool: get_order_details}
          - {tool: return_delivered_order_items, args: *return}

- name: an order that is returned before the submit is not returned again
  caller: *agent
  tools: *shop
  steps:
    - *identify
    - {call: return_delivered_order_items, args: *return}
    - submit: true
      tools: {get_order_details: {status: return requested}}
      expect:
        refusal: GuardFailed
        message: only a delivered order
        sent: [{tool: get_user_details}, {tool: get_order_details}]
