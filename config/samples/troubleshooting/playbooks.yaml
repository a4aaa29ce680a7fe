# A broadband provider's guide for a customer with no connection. Each branch depends on what a read has answered,
# so the agent cannot ship a router or book an engineer unless the tests call for it.
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: no-internet
spec:
  station: troubleshooting
  goal: the customer's line works again, or its repair is arranged
  tasks:
    - name: account
      label: Account
      read: get-line
      subject: {line: $args.line} # Every step must be about the same line.
      onOpen: {args: {line: $subject.line}}
    - name: outage
      label: Follow the outage
      skill: watch-outage
      subject: {line: $args.line}
      when: $read[account].outage
    - name: resume
      label: Lift the suspension
      skill: resume-line
      subject: {line: $args.line}
      after: [outage]
      when: $read[account].suspended and not $read[account].outage
      guards:
        - check: $read[account].overdue == 0
          message: the line has an overdue bill of $($read[account].overdue), which only a person can settle
    - name: test
      label: Line test
      read: test-line
      subject: {line: $args.line}
      after: [resume]
      when: not $read[account].outage
      onOpen: {args: {line: $subject.line}}
      finishWhen: $response.online # If the line works, the tasks that wait for this test are skipped.
    - name: router
      playbook: fix-router
      subject: {line: $subject.line}
      when: $read[test].fault == 'router'
    - name: engineer
      label: Book an engineer
      skill: book-engineer
      subject: {line: $args.line}
      when: $read[test].fault != 'router'
    - name: person
      label: Transfer to a person
      skill: transfer-call
      subject: {line: $args.line}
      exit: true
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata:
  name: fix-router
spec:
  station: troubleshooting
  goal: a router works again after a reboot, or is replaced
  undoOn: [leave] # A reboot has nothing to undo, so the agent may still leave after one.
  tasks:
    - name: reboot
      label: Reboot the router
      skill: reboot-router
      subject: {line: $args.line}
    - name: retest
      label: Second line test
      read: test-line
      subject: {line: $args.line}
      after: [reboot]
      onOpen: {args: {line: $subject.line}}
      finishWhen: $response.online
    - name: replace
      label: Ship a new router
      skill: ship-router
      subject: {line: $args.line}
      after: [retest]
      guards:
        - check: $read[retest].fault == 'router'
          message: the fault is in the $($read[retest].fault), not in the router
