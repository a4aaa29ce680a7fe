# A station with markup in every free-text field. The tests fill in MARKUP, LANGUAGE, CONFIRMATION and TOOLS.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: desk}
spec:
  language: LANGUAGE
  upstreams: [{name: shop, mcp: {url: "TOOLS"}}]
  auth: {tokens: [{name: agent, secretKeyRef: {name: s, key: k}}]}
  profiles: [{name: lead, when: "$caller.id == 'lead'"}]
  selection: {confirmation: CONFIRMATION}
  audit: {arguments: true}
  guidance: {enforce: 0.3, suggest: 0.2}
  calibration: {settleAfter: 1ms}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: pick}
spec:
  station: desk
  cognitive: {objective: show the gifts}
  input: {type: object}
  invoke: {tool: echo}
  kinds: [{name: gift, offers: $response.args.gifts, label: $item.name}]
  submit: [{name: order, tool: order}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: post}
spec:
  station: desk
  cognitive: {objective: post the gifts}
  input: {type: object}
  lookups: [{name: place, tool: echo, args: {town: $args.to}}]
  guards: [{check: "$lookup.place.args.town startsWith 'Ly'", message: "we only post to Lyon MARKUP"}]
  kinds: [{name: parcel, label: $item.to}]
  submit: [{name: post, tool: order}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: wrap}
spec:
  station: desk
  cognitive: {objective: wrap some boxes}
  input: {type: object}
  values: [{name: fee, value: "$(3 * $args.boxes)"}]
  confirm: {text: "Charge $($values.fee) EUR? MARKUP"}
  kinds: [{name: wrapping, label: Wrapping}]
  submit: [{name: wrap, tool: order, args: {fee: $values.fee}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: refund}
spec:
  station: desk
  cognitive: {objective: refund an order}
  input: {type: object}
  immediate: true
  approval: {when: $item.amount > 100, profiles: [lead]}
  kinds: [{name: refund, label: $item.why}]
  submit: [{name: refund, tool: refund}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: reply}
spec:
  station: desk
  cognitive: {objective: answer the customer MARKUP}
  input: {type: object}
  immediate: true
  kinds: [{name: reply}]
  submit: [{name: reply, tool: order}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: send-a-gift}
spec:
  station: desk
  goal: a gift is posted MARKUP
  activation: {intent: send a gift by post, examples: [post a present to my aunt, send a birthday gift]}
  tasks:
    - {name: gifts, label: Your gifts MARKUP, skill: pick}
    - {name: parcel, label: Where to, skill: post, after: [gifts]}
  submitGuards:
    - {check: "len($selection.items) <= 3", message: a parcel holds two gifts}
