# Each write's autoTrigger opens its playbook, so a customer confirms one kind of change at a time.
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: cancel-order
spec:
  station: retail
  goal: a pending order is cancelled and refunded
  activation:
    intent: cancel an order that has not shipped
    examples:
      - I bought this by accident, please stop it
      - I don't want my order any more
  tasks:
    - {name: cancellation, label: Cancellation, skill: cancel-pending-order}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: modify-order
spec:
  station: retail
  goal: a pending order gets a new address, payment method or items
  activation:
    intent: change an order that has not shipped
    examples:
      - send my order to the office instead
      - I picked the wrong size and it hasn't left yet
  tasks:
    # Calls are sent in this order. The items come last, since changing them locks the order.
    - {name: address, label: Shipping address, skill: modify-pending-order-address, required: false}
    - {name: payment, label: Payment method, skill: modify-pending-order-payment, required: false}
    - {name: items, label: Items, skill: modify-pending-order-items, required: false}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: return-items
spec:
  station: retail
  goal: delivered items are returned for a refund
  activation:
    intent: send back something that was delivered, for a refund
    examples:
      - it arrived and I want my money back
      - how do I return the kettle
  tasks:
    - {name: return, label: Return, skill: return-delivered-order-items}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: exchange-items
spec:
  station: retail
  goal: delivered items are exchanged for other variants
  activation:
    intent: swap something that was delivered for another variant
    examples:
      - the boots came but I need a size up
      - can I trade the one I received for a blue one
  tasks:
    - {name: exchange, label: Exchange, skill: exchange-delivered-order-items}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: change-default-address
spec:
  station: retail
  goal: the customer's profile has a new default address
  activation:
    intent: update the address on my account
    examples:
      - I have moved house
      - my profile still shows my old address
  tasks:
    - {name: address, label: Default address, skill: modify-user-address}
