# Without auth, the gateway accepts the service accounts of this namespace in a cluster, and a single
# caller named "local" under `convoy run`.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata:
  name: retail
spec:
  upstreams:
    - name: shop
      mcp:
        url: http://retail-tools:8080/retail
  ruleSets:
    - name: identified
      guards:
        - check: $memory?.user_id != nil
          message: first identify the customer, by email or by name and zip code
    - name: own-profile
      guards:
        - check: $args.user_id == $memory.user_id
          message: only the identified customer can be helped in this conversation
    - name: own-order
      lookups:
        # The lock keeps two conversations from spending the same gift card balance.
        - {name: user, tool: get_user_details, args: {user_id: $memory.user_id}, lock: true}
        - {name: order, tool: get_order_details, args: {order_id: $args.order_id}}
      guards:
        - check: $args.order_id in $lookup.user.orders
          message: this customer has no such order
    - name: pending
      guards:
        - check: $lookup.order.status == 'pending'
          message: only a pending order allows this; it is $($lookup.order.status)
    - name: delivered
      guards:
        - check: $lookup.order.status == 'delivered'
          message: only a delivered order allows this; it is $($lookup.order.status)
    - name: own-items
      values:
        - {name: items, value: "$(map($args.item_ids, {let id = #; find($lookup.order.items, .item_id == id)}))"}
      guards:
        - check: >-
            len($args.item_ids) > 0 and all($args.item_ids, {
              let id = #;
              count($args.item_ids, # == id) <= count($lookup.order.items, .item_id == id)
            })
          message: choose from the items that the order holds, which are $(join(map($lookup.order.items, .item_id), ', '))
    - name: swap
      lookups:
        - {name: products, forEach: $values.items, tool: get_product_details, args: {product_id: $each.product_id}}
      values:
        - {name: new, value: "$(map($args.new_item_ids, $lookup.products[#index].variants[#]))"}
        - {name: due, value: "$(sum($values.new, .price) - sum($values.items, .price))"}
        - name: quote
          value: >-
            $($values.due == 0 ? 'No price difference' :
            ($values.due > 0 ? 'Charge ' : 'Refund ') + fixed(abs($values.due), 2) + ' USD to ' + $args.payment_method_id)
      guards:
        - check: len($args.new_item_ids) == len($args.item_ids)
          message: give one new item for each old one
        - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] != $args.item_ids[#])
          message: a new item must differ from the one that it replaces
        - check: all(0..len($args.item_ids)-1, $args.new_item_ids[#] in $lookup.products[#].variants)
          message: a new item must be a variant of the same product, as get_product_details lists them
        - check: all($values.new, .available)
          message: item $($args.new_item_ids[findIndex($values.new, not .available)]) is not available
    - name: can-pay # Reads the skill's value `due`, which is negative for a refund.
      values:
        - {name: method, value: "$lookup.user.payment_methods[$args.payment_method_id]"}
      guards:
        - check: $args.payment_method_id in $lookup.user.payment_methods
          message: this customer has no such payment method
        - check: $values.method.source != 'gift_card' or $values.method.balance >= $values.due
          message: the gift card's $(fixed($values.method.balance, 2)) USD does not cover $(fixed($values.due, 2)) USD
