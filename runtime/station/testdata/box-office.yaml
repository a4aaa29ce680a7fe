# A theatre's box office. The scenarios and the Go tests of this package all run against it.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: box-office}
spec:
  upstreams: [{name: office, mcp: {url: "http://office.invalid/mcp"}}]
  auth:
    tokens:
      - {name: visitor, secretKeyRef: {name: tokens, key: visitor}}
      - {name: teacher, groups: [schools], secretKeyRef: {name: tokens, key: teacher}}
      - {name: manager, groups: [schools, managers], secretKeyRef: {name: tokens, key: manager}}
      - {name: critic, groups: [press], secretKeyRef: {name: tokens, key: critic}}
  profiles:
    - {name: school, when: "'schools' in $caller.groups"}
    - {name: manager, when: "'managers' in $caller.groups"}
    - {name: press, when: "'press' in $caller.groups"}
    - {name: automation, when: "'bots' in $caller.groups"}
  events: {profiles: [automation]}
  audit: {arguments: true}
  selection:
    parts:
      - {name: handover, kinds: [mobile, post, printout], maxItems: 1}
      - {name: interval, kinds: [drink], maxItems: 2}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: programme}
spec:
  station: box-office
  cognitive: {objective: read the programme}
  invoke: {tool: programme}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: identify}
spec:
  station: box-office
  cognitive: {objective: find the patron}
  invoke: {tool: patron}
  remember: [{name: patron, value: $response.id, once: true}, {name: risky, value: $response.risky}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: takings}
spec:
  station: box-office
  cognitive: {objective: read the night's takings}
  profiles: [manager]
  invoke: {tool: takings}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: complaint}
spec:
  station: box-office
  cognitive: {objective: read a complaint}
  autoTrigger: amends
  invoke: {tool: complaint}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: seat}
spec:
  station: box-office
  cognitive: {objective: book a seat}
  input: {type: object, properties: {row: {type: string}}}
  kinds: [{name: seat}]
  submit: [{name: book, tool: book, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: handover}
spec:
  station: box-office
  cognitive: {objective: say how the tickets are handed over}
  kinds: [{name: mobile}, {name: post}]
  submit: [{name: send, tool: sendTickets}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: print}
spec:
  station: box-office
  cognitive: {objective: print the tickets now}
  immediate: true
  kinds: [{name: printout}]
  submit: [{name: print, tool: print}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: drink}
spec:
  station: box-office
  cognitive: {objective: order an interval drink}
  kinds: [{name: drink}]
  submit: [{name: pour, tool: pour}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: glass}
spec:
  station: box-office
  cognitive: {objective: add a souvenir glass}
  kinds: [{name: glass}]
  submit: [{name: pack, tool: pack}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: terms}
spec:
  station: box-office
  cognitive: {objective: accept the terms}
  kinds: [{name: consent}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: cloakroom}
spec:
  station: box-office
  cognitive: {objective: keep a peg}
  dependsOn: [seat]
  kinds: [{name: peg}]
  submit: [{name: peg, tool: peg}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: review}
spec:
  station: box-office
  cognitive: {objective: leave a review}
  dependsOn: [programme]
  kinds: [{name: review}]
  submit: [{name: review, tool: review}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: box}
spec:
  station: box-office
  cognitive: {objective: book a box}
  suspend: true
  kinds: [{name: box}]
  submit: [{name: bookBox, tool: bookBox}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: coach}
spec:
  station: box-office
  cognitive: {objective: book a coach bay}
  kinds: [{name: bay}]
  submit: [{name: park, tool: park}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: press-kit}
spec:
  station: box-office
  cognitive: {objective: send the press kit}
  kinds: [{name: kit}]
  submit: [{name: sendKit, tool: sendKit}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: interview}
spec:
  station: box-office
  cognitive: {objective: arrange an interview}
  kinds: [{name: interview}]
  submit: [{name: arrange, tool: arrange}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: snacks}
spec:
  station: box-office
  cognitive: {objective: choose snacks}
  invoke: {tool: snacks}
  guards: [{check: $item.quantity <= 5, message: five of a kind at most}]
  kinds: [{name: snack, offers: $response.snacks, label: $item.name}]
  submit:
    - {name: order, tool: orderSnacks, groupBy: $item.bar, args: {bar: $item.bar, total: "$(sum($items, .price * .quantity))"}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: membership}
spec:
  station: box-office
  cognitive: {objective: become a member}
  kinds: [{name: membership}]
  submit:
    - {name: charge, tool: charge, keep: {id: $response.id}}
    - {name: greet, tool: greet, mode: notify}
    - {name: enrol, tool: enrol, args: {payment: $kept.charge.id}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: donate}
spec:
  station: box-office
  cognitive: {objective: make a donation}
  kinds: [{name: donation}]
  submit: [{name: give, tool: give, idempotent: true}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: exchange}
spec:
  station: box-office
  cognitive: {objective: exchange a ticket}
  lookups:
    - {name: ticket, tool: ticket, args: {id: $args.ticket}}
    - {name: seats, forEach: $lookup.ticket.seats, tool: seatState, args: {id: $each}}
  guards:
    - {check: "$args.ticket startsWith 'T'", message: that is no ticket number}
    - {check: "date($lookup.ticket.curtain) - $now > duration('2h')", message: too close to the curtain}
    - {check: "none($lookup.seats, .scanned)", message: the ticket was used}
  kinds: [{name: exchange}]
  submit: [{name: swap, tool: swap}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: repay}
spec:
  station: box-office
  cognitive: {objective: repay a ticket}
  kinds: [{name: repayment}]
  submit: [{name: settle, tool: repay, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: voucher}
spec:
  station: box-office
  cognitive: {objective: give a voucher}
  kinds: [{name: voucher}]
  submit: [{name: settle, tool: issue, keep: {ref: $response.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: apology}
spec:
  station: box-office
  cognitive: {objective: write an apology}
  params: [{name: ref}]
  invoke: {tool: draft}
  kinds: [{name: letter}]
  submit: [{name: mail, tool: mail, args: {draft: $item.draft, ref: $params.ref}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: lights}
spec:
  station: box-office
  cognitive: {objective: bring the house lights up}
  immediate: true
  autoTrigger: evacuation
  kinds: [{name: lights}]
  submit: [{name: lights, tool: lights}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: doors}
spec:
  station: box-office
  cognitive: {objective: open the doors}
  immediate: true
  autoTrigger: evacuation
  kinds: [{name: doors}]
  submit: [{name: doors, tool: doors}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: announce}
spec:
  station: box-office
  cognitive: {objective: make an announcement}
  immediate: true
  kinds: [{name: announcement}]
  submit: [{name: announce, tool: announce}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: gift-card}
spec:
  station: box-office
  cognitive: {objective: buy a gift card}
  kinds: [{name: card}]
  submit: [{name: loadCard, tool: loadCard}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: id-check}
spec:
  station: box-office
  cognitive: {objective: check the buyer's identity}
  kinds: [{name: proof}]
  submit: [{name: verify, tool: verify}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: night-out}
spec:
  station: box-office
  goal: an evening at the theatre is booked
  activation: {intent: book seats for a show}
  tasks:
    - {name: glass, skill: glass, required: false, when: "'drink' in $selection.kinds"}
    - {name: seats, skill: seat, label: Your seats, guards: [{check: "$args?.row != 'A'", message: row A is for schools}]}
    - name: handover
      label: Your tickets
      after: [seats]
      oneOf:
        - {name: phone, skill: handover, kind: mobile}
        - {name: letter, skill: handover, kind: post, when: "'drink' not in $selection.kinds"}
  submitGuards:
    - {check: "count($selection.items, .kind == 'seat') <= 2", message: two seats at most}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: school-trip}
spec:
  station: box-office
  goal: a class sees the show
  activation: {profiles: [school], intent: bring a class, events: [trip.approved], exclusiveSkills: [coach]}
  abandon: {profiles: [manager]}
  tasks:
    - {name: seats, skill: seat}
    - {name: terms, skill: terms}
    - {name: ready, allOf: [seats, terms]}
    - {name: coach, skill: coach, required: false, after: [ready]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: rescheduling}
spec:
  station: box-office
  activation: {events: [show.moved]}
  tasks: [{name: exchange, skill: exchange}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: amends}
spec:
  station: box-office
  tasks:
    - {name: apology, skill: apology, label: Apology, params: {ref: "$submitted[gesture.settle].ref"}}
    - name: gesture
      label: Gesture
      choose: rule
      oneOf:
        - {name: voucher, skill: voucher, when: "'drink' in $selection.kinds"}
        - {name: repayment, skill: repay}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: joining}
spec:
  station: box-office
  tasks:
    - {name: membership, skill: membership}
    - {name: donation, skill: donate, required: false, after: [membership]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: gala}
spec:
  station: box-office
  tasks:
    - name: place
      choose: rule
      oneOf:
        - {name: box, skill: box, when: "'drink' in $selection.kinds"}
        - {name: stalls, skill: seat}
    - {name: tickets, skill: handover, kind: post, after: [place]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: private-box}
spec:
  station: box-office
  tasks: [{name: box, skill: box}, {name: drink, skill: drink}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: evacuation}
spec:
  station: box-office
  tasks:
    - {name: lights, skill: lights}
    - {name: doors, skill: doors, after: [lights]}
    - {name: announce, skill: announce, required: false, after: [doors]}
  submitGuards:
    - {check: "none($selection.items, .item?.locked == true)", message: no door may be locked}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: press-night}
spec:
  station: box-office
  activation: {when: "'press' in profiles"}
  tasks: [{name: kit, skill: press-kit}, {name: interview, skill: interview, required: false}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: press-tour}
spec:
  station: box-office
  activation: {when: "'press' in profiles"}
  tasks: [{name: interview, skill: interview}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: vetting}
spec:
  station: box-office
  activation: {when: $memory.risky}
  tasks: [{name: proof, skill: id-check}, {name: card, skill: gift-card, after: [proof]}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: rehearsal}
spec:
  station: box-office
  activation: {profiles: [automation]}
  tasks:
    - {name: announce, skill: announce}
    - {name: terms, skill: terms, when: "'drink' not in $selection.kinds"}
