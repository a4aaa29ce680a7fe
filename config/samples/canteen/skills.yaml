# A read: it has no kinds, so the agent gets the kitchen's answer and nothing is staged.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: read-menu
spec:
  station: canteen
  cognitive:
    objective: read today's menu, with its prices
  invoke:
    tool: get_menu
---
# A write with offers: the agent picks among the kitchen's cards, so it cannot invent a price.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: choose-dishes
spec:
  station: canteen
  cognitive:
    objective: show the dishes and soups that can be added to the order
  invoke:
    tool: get_menu
  kinds:
    - {name: dish, offers: $response.dishes, label: $item.name}
    - {name: soup, offers: $response.soups, label: $item.name}
  guards:
    - check: $item.available
      message: $($item.name) is sold out for today
  submit:
    - name: order
      tool: place_order
      groupBy: all # Every line has this value, so all lines are sent as one order.
      args:
        dishes: "$items | map(({id: .id, quantity: .quantity}))"
      keep:
        id: $response.order_id
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: choose-handover
spec:
  station: canteen
  cognitive:
    objective: choose between pickup at the counter and delivery
  input:
    type: object
    properties:
      address: {type: string, description: Where to deliver. Pickup needs none.}
    additionalProperties: false
  guards:
    - check: $args.kind == 'pickup' or trim($args.address ?? '') != ''
      message: a delivery needs an address, so ask the person for one
  # Every order has one handover, so that line shows the total.
  ruleSets: [bill]
  confirm: {by: station, text: "The order comes to $(fixed($values.total, 2))"}
  params:
    - name: order_id
  kinds:
    - {name: pickup, label: Pickup at the counter}
    - {name: delivery, label: "$('Delivery to ' + $item.address)"}
  submit:
    - name: pickup
      kinds: [pickup]
      tool: book_pickup
      args: {order_id: $params.order_id}
    - name: delivery
      kinds: [delivery]
      tool: book_delivery
      args: {order_id: $params.order_id, address: $item.address}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: courier-note
spec:
  station: canteen
  cognitive:
    objective: leave a note for the courier
  input:
    type: object
    properties:
      text: {type: string, minLength: 1, maxLength: 200}
    required: [text]
    additionalProperties: false
  params:
    - name: order_id
  kinds:
    - {name: note, label: $item.text}
  submit:
    - name: note
      tool: tell_courier
      args: {order_id: $params.order_id, text: $item.text}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: charge-team
spec:
  station: canteen
  cognitive:
    objective: charge the bill to a team's budget
  profiles: [company-agent]
  input:
    type: object
    properties:
      team: {type: string, description: "The team's name, such as design or platform."}
    required: [team]
    additionalProperties: false
  # The gateway looks up the budget itself: when the line is added, and again at submit.
  lookups:
    - {name: team, tool: get_team, args: {team: $args.team}}
  ruleSets: [bill]
  values:
    # The line keeps this value, so a dish that takes the order over the budget is noticed at once.
    - {name: budget, value: $lookup.team.budget}
  guards:
    - check: $values.total <= 500
      message: a group lunch costs at most 500, and this one comes to $(fixed($values.total, 2))
    - check: $values.budget != nil
      message: no team of that name has a budget
    - check: $values.budget >= $values.total
      message: the team's budget of $(fixed($values.budget, 2)) does not cover this order of $(fixed($values.total, 2))
  confirm: {by: station, text: "Take $(fixed($values.total, 2)) from the budget of $($args.team)"}
  params:
    - name: order_id
  kinds:
    - {name: charge, label: "$('Charged to ' + $item.team)"}
  submit:
    - name: charge
      tool: charge_team
      args: {order_id: $params.order_id, team: $item.team}
