- name: the recipient is told only about a booking that exists
  tools:
    getShipment: {id: P-1, status: missed}
    listSlots: [{id: S-3, day: tuesday, hours: 8-12}]
    bookDelivery: {id: B-7}
  steps:
    - {call: track_parcel, args: {path: {id: P-1}}}
    - {call: tell_recipient, args: {text: See you on Tuesday.}, expect: {refusal: TaskWaiting, sent: []}}
    - call: choose_slot
      args: {parcel: P-1, days: [tuesday]}
      expect:
        sent:
          - {tool: getShipment, args: {path: {id: P-1}}}
          - {tool: listSlots, args: {query: {days: [tuesday]}}}
    - {pick: 0, expect: {shown: ["Deliver P-1 on tuesday, 8-12"]}}
    - {call: tell_recipient, args: {text: See you on Tuesday.}}
    - submit: true
      fail: [bookDelivery]
      expect: {calls: {book: failed, send: held}}
    - submit: true
      expect:
        playbook: null
        sent:
          - {tool: getShipment}
          - {tool: bookDelivery, args: {path: {id: P-1}, body: {slot: S-3}}}
          - {tool: sendMessage, args: {body: {booking: B-7, text: See you on Tuesday.}}}

- name: a message about one slot is not sent with another
  tools:
    getShipment: {id: P-1, status: missed}
    listSlots: [{id: S-1, day: monday, hours: 8-12}, {id: S-3, day: tuesday, hours: 8-12}]
    bookDelivery: {id: B-7}
  steps:
    - {call: track_parcel, args: {path: {id: P-1}}}
    - {call: choose_slot, args: {parcel: P-1}}
    - pick: 0
    - {call: tell_recipient, args: {text: See you on Monday.}}
    - {call: choose_slot, args: {parcel: P-1}}
    - {pick: 1, expect: {blockers: [LineStale]}}
    - {submit: true, expect: {refusal: LineStale}}
    - {call: tell_recipient, args: {text: See you on Tuesday.}, expect: {blockers: []}}
    - submit: true
      expect:
        sent:
          - {tool: getShipment}
          - {tool: bookDelivery, args: {path: {id: P-1}, body: {slot: S-3}}}
          - {tool: sendMessage, args: {body: {booking: B-7, text: See you on Tuesday.}}}

- name: a delivered parcel gets no slot
  tools:
    getShipment: {id: P-3, status: delivered}
  steps:
    - {call: choose_slot, args: {parcel: P-3}, expect: {refusal: GuardFailed, message: P-3 is delivered}}

- name: a wrong parcel number does not keep the right parcel from getting a slot
  tools:
    getShipment: {id: P-1, status: missed}
    listSlots: [{id: S-3, day: tuesday, hours: 8-12}]
  steps:
    - {call: track_parcel, args: {path: {id: P-3}}, tools: {getShipment: {id: P-3, status: delivered}}}
    - {call: choose_slot, args: {parcel: P-1}, tools: {getShipment: {id: P-1, status: missed}}}
    - {pick: 0, expect: {shown: ["Deliver P-1 on tuesday, 8-12"]}}
