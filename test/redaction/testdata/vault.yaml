# The test replaces each USE(x) with a random expression over x, and REDACT with the rules or with nothing.
apiVersion: convoy.dev/v1alpha1
kind: Station
metadata: {name: vault}
spec:
  upstreams: [{name: vault, mcp: {url: TOOLS}}]
  auth:
    tokens:
      - {name: agent, secretKeyRef: {name: callers, key: agent}}
      - {name: chief, secretKeyRef: {name: callers, key: chief}}
  profiles: [{name: chief, when: $caller.id == 'chief'}]
  perCaller: {callsPerSecond: 10000}
  audit: {arguments: true, reads: true, record: true}
  ruleSets:
    - name: open
      lookups: [{name: entry, tool: read, args: {id: $args.id}}]
      values: [{name: key, value: "$(USE($lookup.entry.data.key))"}]
      guards:
        - {check: $args.id != 'a' or $values.key == '', message: "$($values.key) in $($lookup.entry)"}
        - {check: $args.id != 'b' or date($values.key) > $now, message: "$(USE($values.key))"}
        - {check: $values.key == '', message: "$($values.key)", enforcement: audit}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: read}
spec:
  station: vault
  cognitive: {objective: read an entry}
  invoke: {tool: read}
  redact: REDACT
  remember: [{name: key, value: "$(USE($response.data.key))"}, {name: entry, value: $response}]
---
# It redacts nothing itself, and gets every secret from another skill.
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: reuse}
spec:
  station: vault
  cognitive: {objective: use what was read}
  guards:
    - {check: $args.id != 'a' or $memory.key == '', message: "$($memory) $($read[read]) $($history[read]) $($history[rotate])"}
  approval: {profiles: [chief], when: $args.id == 'b'}
  params: [{name: made, default: none}]
  limits: [{max: 1000, per: 1h, key: $memory.key}]
  kinds: [{name: use, label: "$('Use ' + USE($memory.key))", item: {key: $memory.key, entry: $memory.entry}}]
  submit:
    - {name: use, tool: write, args: {key: "$(USE($item.key))", made: $params.made}, failedWhen: "$response?.ok == false", undo: {tool: write}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: rotate}
spec:
  station: vault
  cognitive: {objective: replace a key}
  ruleSets: [open]
  redact: REDACT
  confirm: {when: $args.id == 'c', text: "Replace $($values.key) of $($lookup.entry)?"}
  remember: [{name: key, value: "$(USE($kept.make.key))"}]
  kinds: [{name: rotation, label: $values.key}]
  submit:
    - {name: make, tool: read, args: {old: $values.key}, keep: {key: $response.data.key}, undo: {tool: read, args: {new: $kept.make.key}}}
    - {name: store, tool: write, args: {key: "$(USE($kept.make.key))"}, undo: {}}
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: browse}
spec:
  station: vault
  cognitive: {objective: pick an entry}
  invoke: {tool: read}
  redact: REDACT
  kinds: [{name: pick, offers: $response.items, label: "$(USE($item.key))", key: $item.key}]
  submit: [{name: pick, tool: write, groupBy: all, args: {picked: $items}}]
---
apiVersion: convoy.dev/v1alpha1
kind: Skill
metadata: {name: unlock}
spec:
  station: vault
  cognitive: {objective: unlock an entry with a pin}
  input: {type: object, properties: {id: {enum: [b, c, d]}, pin: {type: string, pattern: "^[a-z]+$"}}}
  immediate: true
  redact: REDACT
  guards: [{check: $args.id != 'b' or $args.pin == '', message: "not $($args.pin)"}]
  invoke: {tool: read}
  kinds: [{name: unlock, label: $item.pin}]
  submit: [{name: unlock, tool: read}]
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: renew}
spec:
  station: vault
  undoOn: [failure, leave]
  values: [{name: key, value: "$(USE($read[look].data.key))"}]
  tasks:
    - {name: look, read: read, onOpen: {args: {id: first}}}
    - {name: rotate, skill: rotate, after: [look], guards: [{check: $args.id != 'd', message: "$($values.key) $($read[look])"}]}
    - {name: reuse, skill: reuse, params: {made: "$submitted[rotate.make].key"}}
    - {name: again, read: read, after: [reuse], guards: [{check: $args.id == 'c', message: "$($values.key)"}]}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: each}
spec:
  station: vault
  tasks:
    - {name: list, read: read, onOpen: {args: {id: all}}}
    - {name: one, playbook: one, forEach: "$read[list].items", subject: {entry: $each.key}}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: one}
spec:
  station: vault
  tasks:
    - {name: check, read: read, subject: {entry: $args.id}, onOpen: {args: {id: $subject.entry}}}
    - {name: use, skill: reuse, subject: {entry: $args.id}, after: [check]}
