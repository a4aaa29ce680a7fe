apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: shop}
spec:
  upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: get-order}
spec:
  station: shop
  cognitive: {objective: read the customer's order}
  invoke: {tool: get_order}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: set-account}
spec:
  station: shop
  cognitive: {objective: set the account for a refund}
  guards:
    - check: 'any($said, # contains $args.account)'
      message: ask the customer to type their account
  kinds: [{name: account}]
  submit: [{name: set, tool: set_account}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: refund}
spec:
  station: shop
  cognitive: {objective: refund the order}
  confirm: {by: person}
  kinds: [{name: refund}]
  submit: [{name: pay, tool: refund}]
---
# The tool server gets $said, so that a test can see what the room has heard.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: send-voucher}
spec:
  station: shop
  cognitive: {objective: send a voucher}
  immediate: true
  input: {type: object, properties: {config: {type: string}}, required: [config]}
  values: [{name: said, value: $said}]
  kinds: [{name: voucher}]
  submit: [{name: send, tool: send_voucher, args: {config: $item.config, said: $values.said}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: refund-order}
spec:
  station: shop
  goal: an order is refunded
  tools: step
  tasks:
    - {name: account, skill: set-account}
    - {name: refund, skill: refund, after: [account]}
