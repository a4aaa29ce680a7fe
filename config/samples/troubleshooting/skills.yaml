# Each write opens its playbook, so none can be made outside one. The two that cost money wait for a submit.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: get-line
spec:
  station: troubleshooting
  cognitive:
    objective: read a line's account, and whether its area has an outage
  invoke: {tool: get_line}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: test-line
spec:
  station: troubleshooting
  cognitive:
    objective: test a line, and find where its fault is
  invoke: {tool: test_line}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: watch-outage
spec:
  station: troubleshooting
  cognitive:
    objective: text the customer when the outage in their area ends
  autoTrigger: no-internet
  immediate: true
  kinds:
    - {name: watch, label: "$('Follow the outage for ' + $item.line)"}
  submit:
    - {name: watch, tool: watch_outage}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: resume-line
spec:
  station: troubleshooting
  cognitive:
    objective: lift a line's suspension
  autoTrigger: no-internet
  immediate: true
  kinds:
    - {name: resumption, label: "$('Resume ' + $item.line)"}
  submit:
    - {name: resumption, tool: resume_line}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: reboot-router
spec:
  station: troubleshooting
  cognitive:
    objective: reboot a line's router
  autoTrigger: fix-router
  immediate: true
  kinds:
    - {name: reboot, label: "$('Reboot the router of ' + $item.line)"}
  submit:
    - {name: reboot, tool: reboot_router, undo: {}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: ship-router
spec:
  station: troubleshooting
  cognitive:
    objective: ship a new router, if a reboot has not helped
  autoTrigger: fix-router
  guards:
    # The line still fails its test until the router arrives, so a second journey would ship another.
    - check: none($history[ship-router], .args.line == $args.line)
      message: a router has already been shipped for $($args.line)
  kinds:
    - {name: shipment, label: "$('Ship a router for ' + $item.line)", key: $args.line}
  submit:
    - {name: shipment, tool: ship_router}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: book-engineer
spec:
  station: troubleshooting
  cognitive:
    objective: book an engineer for a fault in the network
  autoTrigger: no-internet
  guards:
    - check: none($history[book-engineer], .args.line == $args.line)
      message: an engineer has already been booked for $($args.line)
  kinds:
    - {name: visit, label: "$('Book an engineer for ' + $item.line)", key: $args.line}
  submit:
    - {name: visit, tool: book_engineer}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata:
  name: transfer-call
spec:
  station: troubleshooting
  cognitive:
    objective: transfer the customer to a person
  autoTrigger: no-internet
  immediate: true
  kinds:
    - {name: transfer, label: "$('Transfer the customer of ' + $item.line)"}
  submit:
    - {name: transfer, tool: transfer_call}
