# A warehouse whose playbooks use the forms of docs/procedures.md, alone and combined.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: warehouse}
spec:
  language: en
  upstreams: [{name: stock, mcp: {url: "http://stock.invalid/mcp"}}]
  rooms: {idleTimeout: 1h}
  auth:
    tokens:
      - {name: picker, groups: [floor], secretKeyRef: {name: callers, key: picker}}
      - {name: manager, groups: [floor, office], secretKeyRef: {name: callers, key: manager}}
  profiles:
    - {name: floor, when: "'floor' in $caller.groups"}
    - {name: office, when: "'office' in $caller.groups"}
  events: {profiles: [office]}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: list-bins}
spec:
  station: warehouse
  cognitive: {objective: list bins}
  invoke: {tool: list_bins}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: list-aisles}
spec:
  station: warehouse
  cognitive: {objective: list aisles}
  invoke: {tool: list_aisles}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: get-bin}
spec:
  station: warehouse
  cognitive: {objective: get bin}
  invoke: {tool: get_bin}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: get-truck}
spec:
  station: warehouse
  cognitive: {objective: get truck}
  profiles: [floor]
  invoke: {tool: get_truck}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: lock-bin}
spec:
  station: warehouse
  cognitive: {objective: lock bin}
  immediate: true
  kinds: [{name: lock}]
  submit: [{name: lock, tool: lock_bin, keep: {token: $response.token}, undo: {tool: unlock_bin, args: {bin: $item.bin}}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: move-bin}
spec:
  station: warehouse
  cognitive: {objective: move bin}
  immediate: true
  kinds: [{name: move}]
  submit: [{name: move, tool: move_bin, undo: {tool: move_back, when: "not ($item.empty ?? false)"}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: book-dock}
spec:
  station: warehouse
  cognitive: {objective: book dock}
  kinds: [{name: dock, key: $args.dock}]
  submit:
    - {name: book, tool: book_dock, undo: {tool: free_dock}}
    - {name: tell, tool: tell_driver, mode: notify}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: book-crew}
spec:
  station: warehouse
  cognitive: {objective: book crew}
  kinds: [{name: crew}]
  submit: [{name: book, tool: book_crew, undo: {tool: free_crew}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: write-off}
spec:
  station: warehouse
  cognitive: {objective: write off}
  kinds: [{name: write-off}]
  submit: [{name: post, tool: write_off}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: report}
spec:
  station: warehouse
  cognitive: {objective: report}
  params: [{name: tokens, default: []}]
  kinds: [{name: report}]
  submit: [{name: file, tool: file_report, args: {tokens: $params.tokens}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: call-security}
spec:
  station: warehouse
  cognitive: {objective: call security}
  kinds: [{name: alarm}]
  submit: [{name: call, tool: call_security}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: move-one}
spec:
  station: warehouse
  undoOn: [failure, leave]
  result: {token: "$submitted[lock.lock].token"}
  tasks:
    - {name: look, read: get-bin, subject: {bin: $args.bin}, onOpen: {args: {bin: $subject.bin}}}
    - {name: lock, skill: lock-bin, subject: {bin: $args.bin}, when: "not $read[look].placed"}
    - {name: move, skill: move-bin, subject: {bin: $args.bin}, after: [lock], when: "not $read[look].placed"}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: move-aisle}
spec:
  station: warehouse
  undoOn: [failure, leave]
  tasks:
    - {name: bins, read: list-bins, subject: {aisle: $args.aisle}}
    - {name: each, playbook: move-one, forEach: "$read[bins].names", subject: {bin: $each}}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: move-all}
spec:
  station: warehouse
  tasks:
    - {name: aisles, read: list-aisles, onOpen: {}}
    - {name: aisle, playbook: move-aisle, forEach: "$read[aisles].names", subject: {aisle: $each}}
    - {name: alarm, skill: call-security, exit: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: move-and-report}
spec:
  station: warehouse
  tasks:
    - {name: each, playbook: move-one, forEach: [b1, b2], subject: {bin: $each}}
    - {name: report, skill: report, params: {tokens: $values.tokens}}
  values: [{name: tokens, value: "$(map($result[each], .token))"}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: unload}
spec:
  station: warehouse
  undoOn: [failure, leave]
  tools: step
  activation: {events: [truck.arrived]}
  tasks:
    - {name: dock, skill: book-dock}
    - {name: crew, skill: book-crew}
    - {name: parked, read: get-truck, after: [dock, crew], until: $response.parked, onOpen: {interval: 1m, timeout: 10m}}
    - {name: damage, skill: write-off, required: false, after: [parked]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: write-one-off}
spec:
  station: warehouse
  tasks: [{name: post, skill: write-off, subject: {bin: $args.bin}}]
  submitGuards: [{check: "sum($selection.items, .item.value) <= 100", message: too much for one bin}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: clear-out}
spec:
  station: warehouse
  tasks: [{name: each, playbook: write-one-off, forEach: [b1, b2, b3], subject: {bin: $each}}]
  submitGuards: [{check: "sum($selection.items, .item.value) <= 200", message: too much in all}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: inspect}
spec:
  station: warehouse
  values: [{name: senior, value: "$('office' in profiles)"}]
  undoOn: [leave]
  tasks:
    - {name: lock, skill: lock-bin}
    - {name: second-opinion, skill: report, after: [lock], when: not $values.senior}
    - {name: damage, skill: write-off, required: false}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: sort}
spec:
  station: warehouse
  tasks:
    - {name: look, read: get-bin}
    - {name: lock, skill: lock-bin, when: "$read[look].loose"}
    - {name: damage, skill: write-off, when: "not $read[look].loose"}
    - {name: move, skill: move-bin, after: [lock], when: "$read[look].misplaced"}
    - {name: report, skill: report, after: [move]}
    - {name: parked, read: get-truck, after: [report]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: check-one}
spec:
  station: warehouse
  tasks: [{name: look, read: get-bin, subject: {bin: $args.bin}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: count-aisle}
spec:
  station: warehouse
  tasks:
    - {name: bins, read: list-bins, subject: {aisle: $args.aisle}, until: $response.settled}
    - {name: each, playbook: check-one, forEach: [b1], after: [bins], subject: {bin: $each}}
    - {name: lock, skill: lock-bin, subject: {aisle: $args.aisle}, after: [each]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: damage-if-any}
spec:
  station: warehouse
  tasks: [{name: damage, skill: write-off, required: false}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: receive}
spec:
  station: warehouse
  tasks:
    - {name: crew, skill: book-crew}
    - {name: extras, playbook: damage-if-any, after: [crew]}
    - {name: parked, read: get-truck, after: [extras]}
    - {name: report, skill: report, after: [extras]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: by-bin}
spec:
  station: warehouse
  tasks:
    - {name: look, read: get-bin, subject: {bin: $args.bin}}
    - {name: lock, skill: lock-bin, when: "$subject.bin == 'b1'"}
    - {name: move, skill: move-bin, when: "$subject.bin != 'b1'"}
    - {name: report, skill: report}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: settle-up}
spec:
  station: warehouse
  values: [{name: loss, value: "$(sum($selection.items, .item?.value ?? 0))"}]
  tasks:
    - {name: damage, skill: write-off}
    - {name: report, skill: report, when: $values.loss == 0}
    - {name: alarm, skill: call-security, exit: true, after: [report]}
    - {name: crew, skill: book-crew, exit: true, when: $values.loss > 100}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: dock-one}
spec:
  station: warehouse
  undoOn: [failure]
  tasks: [{name: dock, skill: book-dock}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: dock-all}
spec:
  station: warehouse
  tasks:
    - {name: each, playbook: dock-one, forEach: [1]}
    - {name: crew, skill: book-crew, required: false}
    - {name: report, skill: report, after: [each]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: scrap}
spec:
  station: warehouse
  undoOn: [failure]
  tasks:
    - {name: damage, skill: write-off}
    - {name: look, read: get-bin, after: [damage]}
    - {name: lock, skill: lock-bin, after: [look]}
    - {name: move, skill: move-bin, after: [look]}
    - {name: alarm, skill: call-security, exit: true}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: lock-and-report}
spec:
  station: warehouse
  undoOn: [leave]
  tasks:
    - {name: lock, skill: lock-bin}
    - {name: report, skill: report, params: {tokens: "$submitted[lock.lock].token"}}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: report-twice}
spec:
  station: warehouse
  tasks:
    - {name: crew, skill: book-crew}
    - {name: parked, read: get-truck, after: [crew]}
    - {name: before, skill: report, after: [parked]}
    - {name: damage, skill: write-off, after: [before], when: "'dock' in $selection.kinds"}
    - {name: afterwards, skill: report, again: true, after: [damage]}
    - {name: dock, skill: book-dock, required: false}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: look-and-lock}
spec:
  station: warehouse
  result: {damaged: "$read[look].damaged"}
  tasks: [{name: look, read: get-bin}, {name: lock, skill: lock-bin, after: [look]}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: assess}
spec:
  station: warehouse
  tasks: [{name: bin, playbook: look-and-lock}, {name: damage, skill: write-off, when: "$result[bin].damaged"}]
