# Without input and args, the agent passes the operation's own arguments: {"path": {"id": "P-1"}}.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: track-parcel
spec:
  station: parcels
  cognitive:
    objective: see where a parcel is
  invoke: {tool: getShipment}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: choose-slot
spec:
  station: parcels
  cognitive:
    objective: show the free slots in which a missed parcel can be delivered again
  input:
    type: object
    required: [parcel]
    properties:
      parcel: {type: string, description: "The parcel's id, such as P-1."}
      days: {type: array, items: {type: string, enum: [monday, tuesday]}}
  lookups:
    - {name: parcel, tool: getShipment, args: {path.id: $args.parcel}, lock: true}
  guards:
    - check: $lookup.parcel.status == 'missed'
      message: only a missed delivery can be booked again, and $($args.parcel) is $($lookup.parcel.status)
  invoke: {tool: listSlots, args: {query.days: $args.days}}
  autoTrigger: deliver-again
  kinds:
    - {name: delivery-slot, offers: $response, label: "$($item.day + ' ' + $item.hours)"}
  confirm: {by: station, text: "Deliver $($args.parcel) on $($item.day), $($item.hours)"}
  submit:
    - name: book
      tool: bookDelivery
      args: {path.id: $args.parcel, body.slot: $item.id}
      keep: {id: $response.id}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: tell-recipient
spec:
  station: parcels
  cognitive:
    objective: tell the recipient when the parcel will come
  input:
    type: object
    required: [text]
    properties:
      text: {type: string}
  autoTrigger: deliver-again
  params:
    - name: booking
  kinds:
    - {name: delivery-notice, label: $item.text}
  submit:
    # Following the OpenAPI document, this body is sent as a form, and bookDelivery's body as JSON.
    - {name: send, tool: sendMessage, args: {body.booking: $params.booking, body.text: $item.text}}
