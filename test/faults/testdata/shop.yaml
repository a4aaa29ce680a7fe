apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: shop}
spec:
  upstreams:
    - {name: tools, mcp: {url: "http://tools.invalid/mcp"}, timeout: 2m}
  selection:
    # An agent that got no answer can add its line again, and still have one.
    parts:
      - {name: reserve, kinds: [reserve], maxItems: 1}
      - {name: charge, kinds: [charge], maxItems: 1}
      - {name: ship, kinds: [ship], maxItems: 1}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: order}
spec:
  station: shop
  tasks:
    - {name: reserve, skill: reserve}
    - {name: charge, skill: charge, params: {reservation: "$submitted[reserve.send].id"}}
    - {name: ship, skill: ship, after: [charge]}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: reserve}
spec:
  station: shop
  cognitive: {objective: reserve the goods}
  input: {type: object}
  autoTrigger: order
  kinds: [{name: reserve}]
  submit: [{name: send, tool: reserve, keep: {id: $response.id}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: charge}
spec:
  station: shop
  cognitive: {objective: charge the card}
  input: {type: object}
  autoTrigger: order
  lookups: [{name: card, tool: check, args: {ref: $args.ref}}]
  guards: [{check: $lookup.card.ok, message: the card is not good}]
  params: [{name: reservation}]
  kinds: [{name: charge}]
  submit: [{name: send, tool: charge, args: {ref: $item.ref, reservation: $params.reservation}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: ship}
spec:
  station: shop
  cognitive: {objective: ship the parcel}
  input: {type: object}
  autoTrigger: order
  kinds: [{name: ship}]
  submit: [{name: send, tool: ship}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: refund}
spec:
  station: shop
  cognitive: {objective: give money back at once}
  input: {type: object}
  immediate: true
  kinds: [{name: refund}]
  submit: [{name: send, tool: refund}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: note}
spec:
  station: shop
  cognitive: {objective: leave a note}
  input: {type: object}
  kinds: [{name: note}]
  submit: [{name: send, tool: note, idempotent: true}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: check}
spec:
  station: shop
  cognitive: {objective: check a list of cards}
  input: {type: object}
  lookups: [{name: cards, forEach: "$args.cards ?? []", tool: check, args: {ref: $each}}]
  guards:
    - {check: "all($lookup.cards, .ok)", message: a card is not good}
    - {check: "let rates = $args.rates ?? []; all(rates, {all(rates, # > 0)})", message: a rate is not positive}
  invoke: {tool: check}
  remember: [{name: card, value: $response}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: gift}
spec:
  station: shop
  cognitive: {objective: show the gifts}
  input: {type: object}
  invoke: {tool: check}
  kinds: [{name: gift, offers: $response.gifts}]
