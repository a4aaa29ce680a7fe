# The rules are guards of the skills, so they apply in every playbook. Their lookups are repeated
# at submit, so an order that ships in the meantime is not changed. Only the writes that check a gift
# card's balance lock the customer, because no write changes who owns an order.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: cancel-pending-order
spec:
  station: retail
  cognitive:
    objective: >-
      cancel a pending order; a gift card is refunded at once, and any other payment method in
      5 to 7 business days
  input:
    type: object
    properties:
      order_id: {type: string}
      reason: {type: string, enum: [no longer needed, ordered by mistake]}
    required: [order_id, reason]
    additionalProperties: false
  autoTrigger: cancel-order
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: false}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'pending'
      message: only a pending order can be cancelled
    - check: none($selection.items, .kind == 'cancellation' and .item.order_id == $args.order_id)
      message: this order's cancellation is already in the selection
  kinds:
    - {name: cancellation, label: "$('Cancel ' + $item.order_id)"}
  submit:
    - {name: cancel, tool: cancel_pending_order}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: modify-pending-order-address
spec:
  station: retail
  cognitive:
    objective: change where a pending order is shipped
  input:
    type: object
    properties:
      order_id: {type: string}
      address1: {type: string}
      address2: {type: string}
      city: {type: string}
      state: {type: string}
      country: {type: string}
      zip: {type: string}
    required: [order_id, address1, address2, city, state, country, zip]
    additionalProperties: false
  autoTrigger: modify-order
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: false}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'pending'
      message: only a pending order can be modified
    - check: none($selection.items, .kind == 'shipping-address' and .item.order_id == $args.order_id and not .submitted)
      message: this order already has a new address in the selection; remove that line first
  kinds:
    - {name: shipping-address, label: "$('New address for ' + $item.order_id)"}
  submit:
    - {name: change, tool: modify_pending_order_address}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: modify-pending-order-payment
spec:
  station: retail
  cognitive:
    objective: >-
      pay for a pending order with another payment method; the first is refunded at once if it is
      a gift card, and otherwise in 5 to 7 business days
  input:
    type: object
    properties:
      order_id: {type: string}
      payment_method_id: {type: string}
    required: [order_id, payment_method_id]
    additionalProperties: false
  autoTrigger: modify-order
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: true}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'pending'
      message: only a pending order can be modified
    - check: none($selection.items, .kind == 'payment-change' and .item.order_id == $args.order_id)
      message: this order already has a new payment method in the selection
    - check: len($lookup.order.payment_history) == 1
      message: an order's payment method can be changed only once
    - check: $args.payment_method_id in $lookup.user.payment_methods
      message: this customer has no such payment method
    - check: $args.payment_method_id != $lookup.order.payment_history[0].payment_method_id
      message: the order is already paid with this payment method
    - check: >-
        let method = $lookup.user.payment_methods[$args.payment_method_id];
        method.source != 'gift_card' or method.balance >= $lookup.order.payment_history[0].amount
      message: the gift card does not cover the order
  kinds:
    - {name: payment-change, label: "$('New payment method for ' + $item.order_id)"}
  submit:
    - {name: change, tool: modify_pending_order_payment}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: modify-pending-order-items
spec:
  station: retail
  cognitive:
    objective: >-
      swap items of a pending order for other variants of the same products; the order cannot be
      modified or cancelled afterwards, so ask the customer whether these are all the items
  input:
    type: object
    properties:
      order_id: {type: string}
      item_ids:
        description: Items of the order, each as many times as it is meant.
        type: array
        items: {type: string}
        minItems: 1
      new_item_ids:
        description: The replacement of each of item_ids, in the same order.
        type: array
        items: {type: string}
      payment_method_id: {type: string}
    required: [order_id, item_ids, new_item_ids, payment_method_id]
    additionalProperties: false
  autoTrigger: modify-order
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: true}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
    - name: products # The product of each of item_ids.
      forEach: $args.item_ids
      tool: get_product_details
      args:
        product_id: $(find($lookup.order.items, .item_id == $each).product_id)
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'pending'
      message: only a pending order can be modified
    - check: none($selection.items, .kind == 'item-change' and .item.order_id == $args.order_id)
      message: an order's items are changed once, so put them all in one line
    - check: >-
        all($args.item_ids, {
          let id = #;
          count($args.item_ids, # == id) <= count($lookup.order.items, .item_id == id)
        })
      message: the order does not hold all of these items
    - check: len($args.new_item_ids) == len($args.item_ids)
      message: give one new item for each old one
    - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] != $args.item_ids[#])
      message: a new item must differ from the one that it replaces
    - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] in $lookup.products[#].variants)
      message: a new item must be a variant of the same product
    - check: all(0..len($args.item_ids)-1, $lookup.products[#].variants[$args.new_item_ids[#]].available)
      message: a new item is not available
    - check: $args.payment_method_id in $lookup.user.payment_methods
      message: this customer has no such payment method
    - check: >-
        let method = $lookup.user.payment_methods[$args.payment_method_id];
        let due = sum(0..len($args.item_ids)-1, $lookup.products[#].variants[$args.new_item_ids[#]].price);
        let paid = sum($args.item_ids, {let id = #; find($lookup.order.items, .item_id == id).price});
        method.source != 'gift_card' or method.balance >= due - paid
      message: the gift card does not cover the price difference
  kinds:
    - {name: item-change, label: "$('New items for ' + $item.order_id)"}
  submit:
    - {name: change, tool: modify_pending_order_items}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: return-delivered-order-items
spec:
  station: retail
  cognitive:
    objective: return items of a delivered order for a refund; the customer gets an email on how to send them back
  input:
    type: object
    properties:
      order_id: {type: string}
      item_ids:
        description: Items of the order, each as many times as it is meant.
        type: array
        items: {type: string}
        minItems: 1
      payment_method_id: {type: string}
    required: [order_id, item_ids, payment_method_id]
    additionalProperties: false
  autoTrigger: return-items
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: false}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'delivered'
      message: only a delivered order can be returned
    - check: none($selection.items, .kind == 'return' and .item.order_id == $args.order_id)
      message: an order has one return, so put all its items in one line
    - check: >-
        all($args.item_ids, {
          let id = #;
          count($args.item_ids, # == id) <= count($lookup.order.items, .item_id == id)
        })
      message: the order does not hold all of these items
    - check: $args.payment_method_id in $lookup.user.payment_methods
      message: this customer has no such payment method
    - check: >-
        $args.payment_method_id == $lookup.order.payment_history[0].payment_method_id or
        $lookup.user.payment_methods[$args.payment_method_id].source == 'gift_card'
      message: a refund goes to the original payment method or to a gift card
  kinds:
    - {name: return, label: "$('Return from ' + $item.order_id)"}
  submit:
    - {name: request, tool: return_delivered_order_items}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: exchange-delivered-order-items
spec:
  station: retail
  cognitive:
    objective: >-
      exchange items of a delivered order for other variants of the same products, with no new
      order; it can be done once, so ask the customer whether these are all the items
  input:
    type: object
    properties:
      order_id: {type: string}
      item_ids:
        description: Items of the order, each as many times as it is meant.
        type: array
        items: {type: string}
        minItems: 1
      new_item_ids:
        description: The replacement of each of item_ids, in the same order.
        type: array
        items: {type: string}
      payment_method_id: {type: string}
    required: [order_id, item_ids, new_item_ids, payment_method_id]
    additionalProperties: false
  autoTrigger: exchange-items
  lookups:
    - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: true}
    - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
    - name: products # The product of each of item_ids.
      forEach: $args.item_ids
      tool: get_product_details
      args:
        product_id: $(find($lookup.order.items, .item_id == $each).product_id)
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.order_id in $lookup.user.orders
      message: this customer has no such order
    - check: $lookup.order.status == 'delivered'
      message: only a delivered order can be exchanged
    - check: none($selection.items, .kind == 'exchange' and .item.order_id == $args.order_id)
      message: an order has one exchange, so put all its items in one line
    - check: >-
        all($args.item_ids, {
          let id = #;
          count($args.item_ids, # == id) <= count($lookup.order.items, .item_id == id)
        })
      message: the order does not hold all of these items
    - check: len($args.new_item_ids) == len($args.item_ids)
      message: give one new item for each old one
    - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] != $args.item_ids[#])
      message: a new item must differ from the one that it replaces
    - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] in $lookup.products[#].variants)
      message: a new item must be a variant of the same product
    - check: all(0..len($args.item_ids)-1, $lookup.products[#].variants[$args.new_item_ids[#]].available)
      message: a new item is not available
    - check: $args.payment_method_id in $lookup.user.payment_methods
      message: this customer has no such payment method
    - check: >-
        let method = $lookup.user.payment_methods[$args.payment_method_id];
        let due = sum(0..len($args.item_ids)-1, $lookup.products[#].variants[$args.new_item_ids[#]].price);
        let paid = sum($args.item_ids, {let id = #; find($lookup.order.items, .item_id == id).price});
        method.source != 'gift_card' or method.balance >= due - paid
      message: the gift card does not cover the price difference
  kinds:
    - {name: exchange, label: "$('Exchange from ' + $item.order_id)"}
  submit:
    - {name: request, tool: exchange_delivered_order_items}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: modify-user-address
spec:
  station: retail
  cognitive:
    objective: change the default address in the customer's profile
  input:
    type: object
    properties:
      user_id: {type: string}
      address1: {type: string}
      address2: {type: string}
      city: {type: string}
      state: {type: string}
      country: {type: string}
      zip: {type: string}
    required: [user_id, address1, address2, city, state, country, zip]
    additionalProperties: false
  autoTrigger: change-default-address
  guards:
    - check: $memory?.user_id != nil
      message: first identify the customer, by email or by name and zip code
    - check: $args.user_id == $memory.user_id
      message: only the identified customer can be helped in this conversation
  kinds:
    - {name: default-address, label: "$('Default address: ' + $item.address1)"}
  submit:
    - {name: change, tool: modify_user_address}
---
# It has no guard: a customer who cannot be identified may still need a person.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: transfer-to-human-agents
spec:
  station: retail
  cognitive:
    objective: >-
      hand the conversation to a person, only if no other tool can meet the request; then tell the
      customer that they are being transferred, and to hold on
  input:
    type: object
    properties:
      summary: {type: string}
    required: [summary]
    additionalProperties: false
  immediate: true
  kinds:
    - {name: transfer}
  submit:
    - {name: transfer, tool: transfer_to_human_agents}
