# The rules are checked again at submit, so an order that ships in the meantime is not changed.
# A kind's key makes a second call for the same order replace the first.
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
  ruleSets: [identified, own-order, pending]
  values:
    - {name: paid, value: "$(sum($lookup.order.payment_history, .transaction_type == 'refund' ? -.amount : .amount))"}
  confirm: {by: station, text: "Refund $(fixed($values.paid, 2)) USD"}
  kinds:
    - {name: cancellation, label: "$('Cancel ' + $item.order_id)", key: $args.order_id}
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
  autoTrigger: modify-order
  ruleSets: [identified, own-order, pending]
  kinds:
    - {name: shipping-address, label: "$('Ship ' + $item.order_id + ' to ' + $item.address1)", key: $args.order_id}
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
  autoTrigger: modify-order
  ruleSets: [identified, own-order, pending, can-pay]
  values:
    - {name: due, value: "$lookup.order.payment_history[0].amount"}
  guards:
    - check: len($lookup.order.payment_history) == 1
      message: an order's payment method can be changed only once
    - check: $args.payment_method_id != $lookup.order.payment_history[0].payment_method_id
      message: the order is already paid with this payment method
  confirm: {by: station, text: "Charge $(fixed($values.due, 2)) USD to $($args.payment_method_id) and refund the old one"}
  kinds:
    - {name: payment-change, label: "$('New payment method for ' + $item.order_id)", key: $args.order_id}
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
  autoTrigger: modify-order
  ruleSets: [identified, own-order, pending, own-items, swap, can-pay]
  confirm: {by: station, text: $($values.quote)}
  kinds:
    - {name: item-change, label: "$('Change ' + $item.order_id + ' to ' + join($item.new_item_ids, ', '))", key: $args.order_id}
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
  autoTrigger: return-items
  ruleSets: [identified, own-order, delivered, own-items, can-pay]
  values:
    - {name: due, value: "$(-sum($values.items, .price))"}
  guards:
    - check: $args.payment_method_id == $lookup.order.payment_history[0].payment_method_id or $values.method.source == 'gift_card'
      message: a refund goes to the original payment method or to a gift card
  confirm: {by: station, text: "Refund $(fixed(-$values.due, 2)) USD to $($args.payment_method_id)"}
  kinds:
    - {name: return, label: "$('Return ' + join($item.item_ids, ', ') + ' from ' + $item.order_id)", key: $args.order_id}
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
  autoTrigger: exchange-items
  ruleSets: [identified, own-order, delivered, own-items, swap, can-pay]
  confirm: {by: station, text: $($values.quote)}
  kinds:
    - {name: exchange, label: "$('Exchange from ' + $item.order_id + ' for ' + join($item.new_item_ids, ', '))", key: $args.order_id}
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
  autoTrigger: change-default-address
  ruleSets: [identified, own-profile]
  kinds:
    - {name: default-address, label: "$('Default address: ' + $item.address1)", key: $args.user_id}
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
  immediate: true
  kinds:
    - {name: transfer}
  submit:
    - {name: transfer, tool: transfer_to_human_agents}
