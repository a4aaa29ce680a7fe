- name: the gateway reads with the subject of the write that it is about to judge
  tools: &unplaced {get_bin: {placed: false}, lock_bin: {token: k}}
  steps:
    - {call: start_playbook, args: {playbook: move-one}, expect: {sent: [], steps: {look: open, lock: waiting, move: waiting}}}
    - {call: lock_bin, args: {bin: b1}, tools: {get_bin: {placed: true}}, expect: {refusal: TaskSkipped, sent: [{tool: get_bin, args: {bin: b1}}]}}
    - call: lock_bin
      args: {bin: b2}
      tools: *unplaced
      expect: {updates: [read], sent: [{tool: get_bin, args: {bin: b2}}, {tool: lock_bin, args: {bin: b2}}]}
    - {call: move_bin, args: {bin: b1}, expect: {refusal: SubjectMismatch, message: 'must be about bin "b2"', sent: []}}

- name: a parent with undoOn undoes its finished runs, newest first, and leaves out an undo whose when is false
  tools: {<<: *unplaced, list_bins: {names: [b1, b2, b3]}}
  steps:
    - {call: start_playbook, args: {playbook: move-aisle}}
    - {call: list_bins, args: {aisle: a1}, expect: {sent: [{tool: list_bins}, {tool: get_bin, args: &b1 {bin: b1}}]}}
    - {call: lock_bin, args: *b1}
    - {call: move_bin, args: *b1}
    - {call: lock_bin, args: &b2 {bin: b2}}
    - {call: move_bin, args: {bin: b2, empty: true}}
    - {call: lock_bin, args: &b3 {bin: b3}}
    - call: move_bin
      args: *b3
      fail: [move_bin]
      expect:
        refusal: UpstreamRefused
        playbook: null
        updates: [undone, undo]
        unsettled: 0
        sent:
          - {tool: move_bin}
          - {tool: unlock_bin, args: *b3}
          - {tool: unlock_bin, args: *b2}
          - {tool: move_back, args: *b1}
          - {tool: unlock_bin, args: *b1}

- name: in nested lists, an undo stops at the playbook that has undoOn
  tools: {<<: *unplaced, list_aisles: {names: [a1, a2]}, list_bins: {names: [b1]}}
  steps:
    - {call: start_playbook, args: {playbook: move-all}}
    - {call: list_bins, args: {aisle: a1}}
    - {call: lock_bin, args: *b1}
    - {call: move_bin, args: *b1}
    - {call: lock_bin, args: *b2, expect: {refusal: TaskWaiting}}
    - {call: list_bins, args: {aisle: a2}, tools: {list_bins: {names: [b2, b3]}}}
    - {call: lock_bin, args: *b2}
    - {call: move_bin, args: *b2}
    - {call: abandon_playbook, expect: {refusal: NotAllowed, sent: []}}
    - call: lock_bin
      args: *b3
      fail: [lock_bin]
      expect: {refusal: UpstreamRefused, playbook: null, sent: [{tool: lock_bin}, {tool: move_back, args: *b2}, {tool: unlock_bin, args: *b2}]}

- name: an exit undoes nothing
  tools: {<<: *unplaced, list_aisles: {names: [a1]}, list_bins: {names: [b1]}}
  steps:
    - {call: start_playbook, args: {playbook: move-all}}
    - {call: list_bins, args: {aisle: a1}}
    - {call: lock_bin, args: *b1}
    - {call: call_security, expect: {blockers: []}}
    - {submit: true, expect: {playbook: null, updates: [exited], sent: [{tool: call_security}], unsettled: 0}}

- name: a run that has sent nothing stays finished when the list changes
  tools: {get_bin: {placed: true}, list_bins: {names: [b1]}}
  steps:
    - {call: start_playbook, args: {playbook: move-aisle}}
    - {call: list_bins, args: {aisle: a1}, expect: {playbook: move-aisle, steps: {bins: done}}}
    - {call: lock_bin, args: *b1, expect: {refusal: TaskDone}}
    - call: list_bins
      args: {aisle: a1}
      tools: {<<: *unplaced, list_bins: {names: [b2, b1]}}
      expect: {steps: {bins: done, each/look: done, each/lock: open, each/move: waiting}, sent: [{tool: list_bins}, {tool: get_bin, args: *b2}]}
    - {call: lock_bin, args: *b2}
    - {call: move_bin, args: *b2, expect: {playbook: null}}

- name: a value that is no list keeps the task waiting
  steps:
    - {call: start_playbook, args: {playbook: move-aisle}}
    - {call: list_bins, args: {aisle: a1}, tools: {list_bins: {names: b1}}}
    - {call: lock_bin, args: *b1, expect: {refusal: TaskWaiting, message: forEach does not give a list, sent: []}}

- name: the results of a forEach are a list, and the task that reads them waits for the last run
  tools: *unplaced
  steps:
    - {call: start_playbook, args: {playbook: move-and-report}}
    - {call: lock_bin, args: *b1, tools: {lock_bin: {token: first}}}
    - {call: move_bin, args: *b1}
    - {call: report, expect: {refusal: TaskWaiting}}
    - {call: lock_bin, args: *b2, tools: {lock_bin: {token: second}}}
    - {call: move_bin, args: *b2, expect: {steps: {report: open}}}
    - {call: report}
    - {submit: true, expect: {playbook: null, sent: [{tool: file_report, args: {tokens: [first, second]}}]}}

- name: a run's guards see only that run, and the parent's see all of them
  steps:
    - {call: start_playbook, args: {playbook: clear-out}}
    - {call: write_off, args: {bin: b1, value: 101}}
    - {submit: true, expect: {refusal: GuardFailed, message: too much for one bin}}
    - {remove: write-off}
    - {call: write_off, args: {bin: b1, value: 90}}
    - {submit: true}
    - {call: write_off, args: {bin: b2, value: 90}}
    - {submit: true}
    - {call: write_off, args: {bin: b3, value: 90}}
    - {submit: true, expect: {refusal: GuardFailed, message: too much in all, sent: []}}

- name: the tool list follows the steps, and a key turns a second line into a correction
  tools: {get_truck: {parked: false}}
  steps:
    - {call: start_playbook, args: &unload {playbook: unload}, expect: {tools: [book_crew, book_dock, get_bin, get_truck, list_aisles, list_bins]}}
    - {call: report, expect: {refusal: OutsidePlaybook}}
    - {call: book_dock, expect: {refusal: InvalidArguments}}
    - {call: book_dock, args: {dock: 1, at: "08:00"}}
    - {call: book_dock, args: {dock: 1.0, at: "09:00"}, expect: {lines: [dock]}}
    - {call: book_crew}
    - {submit: true, expect: {tools: [get_bin, get_truck, list_aisles, list_bins]}}
    - wait: 2m
      tools: {get_truck: {parked: true}}
      expect: {updates: [read], steps: {dock: done, crew: done, parked: done, damage: open}, sent: [{tool: get_truck, args: {}}]}
    - {call: write_off}
    - {wait: 2h, expect: {playbook: null, lines: [], sent: [], unsettled: 0}}

- name: a wait that times out with no call running is undone, and the agent is told once
  tools: {get_truck: {parked: false}}
  steps:
    - {call: start_playbook, args: *unload}
    - {call: book_dock, args: &dock {dock: 1}}
    - {call: book_crew}
    - {submit: true}
    - {wait: 9m, expect: {playbook: unload}}
    - wait: 2m
      expect:
        playbook: null
        updates: [read, timedOut, undone, undo]
        sent: [{tool: get_truck}, {tool: get_truck}, {tool: free_crew}, {tool: free_dock, args: *dock}]
    - {call: get_selection, expect: {updates: [], sent: []}}

- name: a failure holds the lines that would only have to be undone
  steps:
    - {call: start_playbook, args: *unload}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - {submit: true, fail: [book_dock], expect: {playbook: unload, lines: [dock, crew], sent: [{tool: book_dock}]}}

- name: a notify that fails is no failure, and does not hold back the read
  tools: {get_truck: {parked: true}}
  steps:
    - {call: start_playbook, args: *unload}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - submit: true
      fail: [tell_driver]
      expect: {playbook: unload, lines: [dock], sent: [{tool: book_dock}, {tool: tell_driver}, {tool: book_crew}, {tool: get_truck}]}

- name: a journey that an event opened starts again after a failure
  steps:
    - {event: truck.arrived}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - submit: true
      fail: [book_crew]
      expect: {updates: [undone, restarted, undo], lines: [], steps: {dock: open, crew: open, parked: waiting, damage: waiting}}
    - {call: abandon_playbook, expect: {refusal: NotAllowed}}

- name: an unknown call keeps a journey from being undone, and it goes to the admin when it expires
  steps:
    - {call: start_playbook, args: *unload}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - {submit: true, timeout: [book_crew], expect: {playbook: unload, unsettled: 1}}
    - {call: abandon_playbook, expect: {refusal: PartlySent, sent: []}}
    - {wait: 2h, expect: {playbook: null, sent: [], unsettled: 2}}

- name: an undo that gets no answer is not sent again, and stops the rest
  tools: {get_truck: {parked: false}}
  steps:
    - {call: start_playbook, args: *unload}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - {submit: true}
    - {call: abandon_playbook, timeout: [free_crew], expect: {playbook: null, sent: [{tool: free_crew}], unsettled: 1}}
    - {wait: 3h, expect: {sent: [], unsettled: 1}}

- name: a journey that is replaced is undone before the next one reads anything
  tools: {<<: *unplaced, list_aisles: {names: []}}
  steps:
    - {call: start_playbook, args: {playbook: move-one}}
    - {call: lock_bin, args: *b1}
    - {call: start_playbook, args: {playbook: move-all, replace: true}, expect: {playbook: move-all, sent: [{tool: unlock_bin}, {tool: list_aisles}]}}

- name: a condition on the caller has the same result when the room expires
  steps:
    - {call: start_playbook, args: &inspect {playbook: inspect}, caller: manager}
    - {call: lock_bin, args: *b1, caller: manager, expect: {steps: {lock: done, damage: open}}}
    - {call: start_playbook, args: *inspect}
    - {call: lock_bin, args: *b2, expect: {steps: {lock: done, second-opinion: open, damage: open}}}
    - {wait: 2h, expect: {sent: [{tool: unlock_bin, args: *b2}], unsettled: 0}}

- name: a journey with only optional tasks left completes when it is abandoned
  caller: manager
  steps:
    - {call: start_playbook, args: *inspect}
    - {call: lock_bin, args: *b1}
    - {call: write_off}
    - {call: abandon_playbook, expect: {playbook: null, lines: [], sent: []}}

- name: an answer that a when cannot read can be replaced after a write, for that task alone
  steps:
    - {call: start_playbook, args: {playbook: sort}}
    - {call: get_bin, tools: {get_bin: {loose: true}}}
    - {call: lock_bin, args: *b1}
    - {call: move_bin, args: *b1, expect: {refusal: RuleUnreadable}}
    - {call: get_bin, tools: {get_bin: {loose: false, misplaced: false}}, expect: {steps: {look: done, lock: done, report: open, parked: waiting}}}
    - {call: write_off, expect: {refusal: TaskSkipped}}
    - {call: report}
    - {submit: true}
    - {call: get_bin, tools: {get_bin: {loose: false, misplaced: true}}, expect: {steps: {look: done, lock: done, report: done, parked: open}}}

- name: runs that have sent nothing start again for another subject
  tools: &counted {list_bins: {names: [b1], settled: true}}
  steps:
    - {call: start_playbook, args: &count {playbook: count-aisle}}
    - {call: list_bins, args: &a1 {aisle: a1}}
    - {call: get_bin, args: *b1, expect: {steps: {bins: done, lock: open}}}
    - {call: list_bins, args: &a2 {aisle: a2}, expect: {steps: {bins: done, each/look: open, lock: waiting}}}
    - {call: lock_bin, args: *a2, expect: {refusal: TaskWaiting, sent: []}}
    - {call: get_bin, args: *b1}
    - {call: lock_bin, args: *a2, expect: {playbook: null, sent: [{tool: lock_bin}]}}

- name: a finished forEach does not stand in for a step before it that is open again
  tools: *counted
  steps:
    - {call: start_playbook, args: *count}
    - {call: list_bins, args: *a1}
    - {call: get_bin, args: *b1}
    - {call: list_bins, args: *a1, tools: {list_bins: {names: [b1], settled: false}}}
    - {call: lock_bin, args: *a1, expect: {refusal: TaskWaiting, sent: []}}

- name: the order holds through a sub-playbook that has no line
  steps:
    - {call: start_playbook, args: {playbook: receive}}
    - {call: book_crew}
    - {call: get_truck, expect: {steps: {crew: done, extras/damage: open, parked: waiting, report: open}}}
    - {call: report}
    - {submit: true, fail: [book_crew], expect: {lines: [crew, report], sent: [{tool: book_crew}]}}

- name: a variable that chose a branch stops changing once that branch is sent
  steps:
    - {call: start_playbook, args: {playbook: by-bin}}
    - {call: get_bin, args: *b1}
    - {call: lock_bin, args: *b1}
    - {call: get_bin, args: *b2}
    - {call: move_bin, args: *b2, expect: {refusal: TaskSkipped, sent: []}}

- name: an exit cannot skip a task by means of a line that it then drops
  steps:
    - {call: start_playbook, args: &settle {playbook: settle-up}}
    - {call: write_off, args: {value: 5}}
    - {call: call_security}
    - {submit: true, expect: {refusal: TaskWaiting, message: the exit would not send, sent: []}}

- name: an exit's own condition can depend on the lines that it drops
  steps:
    - {call: start_playbook, args: *settle}
    - {call: write_off, args: {value: 500}}
    - {call: book_crew}
    - {submit: true, expect: {playbook: null, lines: [], sent: [{tool: book_crew}]}}

- name: a run is not undone for a failure outside it in the submit that finishes it
  steps:
    - {call: start_playbook, args: &dock-all {playbook: dock-all}}
    - {call: book_dock, args: *dock}
    - {call: book_crew}
    - {submit: true, fail: [book_crew], expect: {playbook: dock-all, sent: [{tool: book_dock}, {tool: tell_driver}, {tool: book_crew}]}}

- name: a run's notify can be sent again before the tasks after the run are done
  steps:
    - {call: start_playbook, args: *dock-all}
    - {call: book_dock, args: *dock}
    - {submit: true, fail: [tell_driver]}
    - {submit: true, expect: {steps: {crew: open, report: open}, sent: [{tool: tell_driver}]}}

- name: an immediate write that has errored keeps the journey from being undone until it is made again
  tools: *unplaced
  steps:
    - {call: start_playbook, args: {playbook: move-one}}
    - {call: lock_bin, args: *b1}
    - {call: move_bin, args: *b1, error: [move_bin], expect: {refusal: UpstreamRefused}}
    - {call: abandon_playbook, expect: {refusal: NotAllowed, message: it is not known whether move took effect, sent: []}}
    - {call: move_bin, args: *b1, fail: [move_bin], expect: {refusal: UpstreamRefused, playbook: null, sent: [{tool: move_bin}, {tool: unlock_bin}]}}

- name: a failure that was not undone goes to the admin when the journey exits, although other writes were sent since
  steps:
    - {call: start_playbook, args: &scrap {playbook: scrap}}
    - {call: write_off}
    - {submit: true}
    - {call: get_bin}
    - {call: lock_bin, args: *b1, fail: [lock_bin], expect: {refusal: UpstreamRefused, updates: [notUndone]}}
    - {call: move_bin, args: *b1}
    - {call: call_security}
    - {submit: true, expect: {playbook: null, unsettled: 1}}

- name: a failure that was put right does not go to the admin
  steps:
    - {call: start_playbook, args: *scrap}
    - {call: write_off}
    - {submit: true}
    - {call: get_bin}
    - {call: lock_bin, args: *b1, fail: [lock_bin], expect: {refusal: UpstreamRefused}}
    - {call: lock_bin, args: *b1}
    - {wait: 2h, expect: {playbook: null, unsettled: 0}}

- name: a call that a later step is bound to is not made twice
  tools: *unplaced
  steps:
    - {call: start_playbook, args: {playbook: lock-and-report}}
    - {call: lock_bin, args: *b1}
    - {call: lock_bin, args: *b2, expect: {refusal: BindingAmbiguous, sent: []}}

- name: a task with again waits for the task that would get its line, although the task between them is skipped
  steps:
    - {call: start_playbook, args: {playbook: report-twice}}
    - {call: book_crew, expect: {blockers: [], steps: {crew: done, parked: waiting, before: waiting, afterwards: waiting, dock: open}}}

- name: an answer that a when cannot read through a result can be replaced too
  steps:
    - {call: start_playbook, args: {playbook: assess}}
    - {call: get_bin, tools: {get_bin: {}}}
    - {call: lock_bin, args: *b1}
    - {call: write_off, expect: {refusal: RuleUnreadable}}
    - {call: get_bin, tools: {get_bin: {damaged: true}}, expect: {steps: {bin/look: done, bin/lock: done, damage: open}}}
