package station_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store/storetest"
)

const (
	getAccount = "Skill get: invoke: {tool: get}"
	holdFunds  = "Skill hold: immediate: true, kinds: [{name: hold}], submit: [{name: hold, tool: hold, undo: {tool: release}}]"
	moveFunds  = "Skill move: immediate: true, kinds: [{name: move}], submit: [{name: move, tool: move, undo: {tool: reverse}}]"
	// transfer waits for up to ten minutes, and its first two reads are a minute apart, so no call stays with the wait.
	transfer = `Playbook transfer: undoOn: [failure, leave], tasks: [{name: hold, skill: hold}, {name: move, skill: move, after: [hold]},
		{name: cleared, read: get, after: [move], until: $response.cleared, onOpen: {interval: 1m, timeout: 10m}}]`
)

func (s testStation) start(playbook string) protocol.Answer {
	return s.call(plan.StartPlaybook, fmt.Sprintf(`{"playbook": %q}`, playbook))
}

func (s testStation) steps() string {
	var states []string
	if open := s.call(plan.GetSelection).Journey; open != nil {
		for _, step := range open.Steps {
			states = append(states, step.Task+"="+step.State)
		}
	}
	return strings.Join(states, " ")
}

func waitingTransfer(t *testing.T) testStation {
	s := bank(t, getAccount, holdFunds, moveFunds, transfer)
	s.start("transfer")
	s.call("hold", `{"sum": 5}`)
	s.call("move", `{"sum": 5}`)
	return s
}

func (s testStation) runDueAfter(d time.Duration) {
	s.advanceClock(d)
	must(s.t, s.replica().RunDue(s.t.Context()))
}

func TestAReadThatWasMadeWhileAWriteWasInFlightDoesNotCountAsMadeAfterIt(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, holdFunds, moveFunds,
		"Playbook check: tasks: [{name: hold, skill: hold}, {name: look, read: get, after: [hold], until: $response.held}, {name: move, skill: move, after: [look]}]")
	s.start("check")
	arrived, read, release := make(chan struct{}), make(chan struct{}, 2), make(chan struct{})
	s.answer = func(request toolcall.Request) toolcall.Result {
		if request.Tool == "hold" {
			close(arrived)
			<-release
			return answered(`{}`)
		}
		defer func() { read <- struct{}{} }()
		return answered(fmt.Sprintf(`{"held": %t}`, s.called() == "hold get")) // Only the early read says yes.
	}
	write := inBackground(func() protocol.Answer { return s.call("hold") })
	<-arrived
	early := inBackground(func() protocol.Answer { return s.call("get") })
	<-read
	close(release)
	<-write
	<-early
	equal(t, "calls", s.called(), "hold get get")
	equal(t, "steps", s.steps(), "hold=done look=open move=waiting")
}

func TestAnAdminSettlesAnUndoThatHasStopped(t *testing.T) {
	t.Parallel()
	for outcome, want := range map[protocol.State]string{protocol.Sent: " release", protocol.Failed: " reverse release", protocol.Dropped: ""} {
		for _, result := range []toolcall.Result{{Outcome: toolcall.Refused}, {Outcome: toolcall.Errored}, {Outcome: toolcall.Unknown}} {
			s := waitingTransfer(t)
			s.answer = always(result)
			equal(t, "the agent is told", strings.Contains(s.call(plan.AbandonPlaybook).Text, "needs an admin"), true)
			s.answer = nil
			s.runDueAfter(time.Minute)
			list, err := s.Unsettled(t.Context())
			must(t, err)
			equal(t, "lines and calls for the admin", fmt.Sprint(len(list), s.UnknownCalls()), "1 1")

			must(t, s.Settle(t.Context(), station.SettleRequest{RoomKey: theRoom, Settlement: journey.Settlement{Line: list[0].Line.ID, Outcome: outcome}}))
			s.runDueAfter(time.Second)
			equal(t, fmt.Sprint("calls after ", outcome), s.called(), "hold move get reverse"+want)
			list, err = s.Unsettled(t.Context())
			must(t, err)
			equal(t, "lines left", len(list), 0)
		}
	}
}

func TestAJourneyThatAnAdminEndsIsUndoneBeforeTheAgentsNextWrite(t *testing.T) {
	t.Parallel()
	s := waitingTransfer(t)
	must(t, s.EndJourney(t.Context(), station.EndRequest{RoomKey: theRoom}))
	s.call("hold", `{"sum": 6}`)
	s.runDueAfter(time.Minute)
	equal(t, "calls", s.called(), "hold move get reverse release hold")
}

func TestAJourneyWhosePlaybookIsDeletedGoesToTheAdmin(t *testing.T) {
	t.Parallel()
	s := waitingTransfer(t)
	s.plan = bankPlan(t, getAccount, holdFunds, moveFunds)
	s.runDueAfter(2 * time.Minute)
	list, err := s.replica().Unsettled(t.Context())
	must(t, err)
	equal(t, "reason", list[0].Line.Undo.Impossible, "the playbook was deleted")
	due, err := s.NextDue(t.Context())
	must(t, err)
	equal(t, "nothing is due", due.IsZero(), true)
}

func TestAWaitAndTheUndosOfFinishedRunsSurviveARestore(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, holdFunds, moveFunds, transfer, "Playbook batch: undoOn: [failure], tasks: [{name: each, playbook: transfer, forEach: [1, 2]}]")
	s.start("batch")
	for _, cleared := range []bool{true, false} {
		s.answer = always(answered(fmt.Sprintf(`{"cleared": %t}`, cleared)))
		s.call("hold", fmt.Sprintf(`{"first": %t}`, cleared))
		s.call("move", fmt.Sprintf(`{"first": %t}`, cleared))
	}
	var backup bytes.Buffer
	must(t, s.store.Backup(t.Context(), &backup))
	restored := (&testEnv{t: t, store: storetest.New(t), plan: s.plan}).replica()
	_, err := restored.store.Restore(t.Context(), &backup)
	must(t, err)

	restored.runDueAfter(11 * time.Minute)
	equal(t, "calls", restored.called(), "get reverse release reverse release")
	equal(t, "the last undo", string(restored.got[4].Args), `{"first":true}`)
	must(t, restored.Erase(t.Context(), visitor.ID))
	equal(t, "finished runs after an erasure", len(stored(t, restored.store, "finished_runs")), 0)
}

func TestAnEditThatAddsATaskInFrontOfWhatWasSentIsSkipped(t *testing.T) {
	t.Parallel()
	const edited = `Playbook p: tasks: [{name: first, read: get}, {name: hold, skill: hold, after: [first]},
		{name: second, read: get, after: [hold]}, {name: move, skill: move, after: [second]}]`
	s := bank(t, getAccount, holdFunds, moveFunds, "Playbook p: tasks: [{name: hold, skill: hold}, {name: move, skill: move, after: [hold]}]")
	s.start("p")
	s.call("hold")
	s.Apply(bankPlan(t, getAccount, holdFunds, moveFunds, edited), "r2")
	equal(t, "steps", s.steps(), "hold=done second=open move=waiting")
	s.call("get")
	s.call("move")
	equal(t, "steps at the end", s.steps(), "")
}

func TestAParamFromAReadIsShownAndCoveredByTheDigest(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, "Skill pay: approval: {profiles: [chief]}, params: [{name: to}], kinds: [{name: pay}], submit: [{name: pay, tool: pay, args: {to: $params.to}}]",
		`Playbook p: tasks: [{name: look, read: get}, {name: pay, skill: pay, params: {to: "$read[look].iban"}}]`)
	s.start("p")
	s.answer = always(answered(`{"iban": "honest"}`))
	s.call("get")
	s.call("pay")
	equal(t, "what the approver sees", s.waiting()[0].Calls[0].Args["to"], "honest")
	s.approve(s.waiting()...)
	shown := s.digest()

	s.answer = always(answered(`{"iban": "other"}`))
	s.call("get")
	equal(t, "the old digest", code(s.call(plan.SubmitSelection, shown)), "SelectionChanged")
	equal(t, "the old approval", code(s.submit()), "ApprovalPending")
}

func TestManyReadsNeitherGrowTheRoomNorBringBackAnOlderAnswer(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, holdFunds,
		`Playbook p: tasks: [{name: look, read: get, subject: {id: $args.id}}, {name: hold, skill: hold, subject: {id: $args.id}, when: "$read[look].ok"}]`)
	s.start("p")
	for _, ok := range []string{"true", "false"} {
		s.answer = always(answered(`{"ok": ` + ok + `}`))
		s.call("get", `{"id": 0}`)
	}
	for id := 1; id < 100; id++ {
		s.call("get", fmt.Sprintf(`{"id": %d}`, id))
		if got := code(s.call("hold", `{"id": 0}`)); got != "TaskSkipped" && got != "TaskWaiting" {
			t.Fatalf("after %d other reads, the write got %q", id, got)
		}
	}
	equal(t, "stored reads", strings.Count(stored(t, s.store, "rooms")[0], `"response"`), 64)
}

func TestAProcedureInAuditModeIsJudgedWithItsOwnReads(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, "Skill list: autoTrigger: all, invoke: {tool: list}", holdFunds,
		`Playbook one: enforcement: audit, tasks: [{name: look, read: get, subject: {id: $args.id}}, {name: hold, skill: hold, subject: {id: $args.id}, after: [look]},
			{name: held, read: get, subject: {id: $args.id}, after: [hold], until: $response.held, onOpen: {args: {id: $subject.id}}}]`,
		`Playbook all: enforcement: audit, tasks: [{name: list, read: list}, {name: each, playbook: one, forEach: "$read[list].ids", subject: {id: $each}}]`)
	s.answer = always(answered(`{"ids": [1, 2, 3], "held": true}`))
	s.call("list")
	for _, args := range []string{`{"id": 1}`, `{"id": 2}`} {
		s.call("get", args)
		s.call("hold", args)
	}
	equal(t, "refusal of a run that was not looked at", code(s.call("hold", `{"id": 3}`)), "")
	var would []string
	for _, entry := range s.log() {
		if entry.Event == protocol.EventWouldRefuse {
			would = append(would, entry.Code)
		}
	}
	equal(t, "would refuse", strings.Join(would, " "), "TaskWaiting")
}

func TestOnlyTheClaimsThatARuleReadsAreStored(t *testing.T) {
	t.Parallel()
	s := bank(t, holdFunds, `Playbook p: values: [{name: gold, value: "$caller.claims.tier == 'gold'"}], tasks: [{name: hold, skill: hold, when: $values.gold}]`)
	s.send(protocol.Request{Caller: protocol.Caller{Claims: map[string]any{"tier": "gold", "email": "private"}}, Tool: plan.StartPlaybook, Arguments: []byte(`{"playbook": "p"}`)})
	room := stored(t, s.store, "rooms")[0]
	equal(t, room, strings.Contains(room, `"tier":"gold"`) && !strings.Contains(room, "private"), true)
}

func TestAReadOfAStepKeepsTheToolsResultAndAddsTheNextStep(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, holdFunds, `Playbook p: tools: step, tasks: [{name: look, read: get, subject: {id: $args.id}}, {name: hold, skill: hold, subject: {id: $args.id}, after: [look]}]`)
	s.answer = always(answered(`{"sum": 9007199254740993}`))
	equal(t, "opening narrows the list", s.start("p").ToolsChanged, true)
	read := s.call("get", `{"id": 7}`)
	equal(t, string(read.Raw), strings.Contains(string(read.Raw), `"next":"Next: call hold for {\"id\":7}."},"sum":9007199254740993}`), true)
	equal(t, string(read.Raw), strings.Contains(string(read.Raw), `Next: call hold for {\"id\":7}.`), true)
	equal(t, "the list has changed, and then has not", fmt.Sprint(read.ToolsChanged, s.call("get", `{"id": 7}`).ToolsChanged), "true false")
}

func TestAnAgentThatLooksDuringAnUndoIsNotToldThatAllIsWell(t *testing.T) {
	t.Parallel()
	s := waitingTransfer(t)
	arrived, release := s.stall("reverse")
	undoing := inBackground(func() protocol.Answer { s.runDueAfter(11 * time.Minute); return protocol.Answer{} })
	<-arrived
	during := s.call(plan.GetSelection)
	release()
	<-undoing
	equal(t, during.Text, len(during.Notices) == 1 && strings.HasSuffix(during.Text, "Next: call get_selection again in a moment."), true)
	after := s.call(plan.GetSelection).Text
	equal(t, after, strings.Contains(after, "undone with release") && strings.Contains(after, "Next: tell the person that the playbook did not finish"), true)
}

func TestAnUndoHasTheParamsThatItsCallHad(t *testing.T) {
	t.Parallel()
	s := bank(t, moveFunds, "Skill choose: invoke: {tool: choose}, remember: [{name: account, value: $args.id}]",
		"Skill hold: immediate: true, params: [{name: id}], kinds: [{name: hold}], submit: [{name: hold, tool: hold, args: {id: $params.id}, undo: {tool: release, args: {id: $params.id}}}]",
		"Playbook p: undoOn: [leave], values: [{name: id, value: $memory.account}], tasks: [{name: hold, skill: hold, params: {id: $values.id}}, {name: move, skill: move, after: [hold]}]")
	s.start("p")
	s.call("choose", `{"id": "first"}`)
	s.call("hold")
	s.call("choose", `{"id": "second"}`)
	s.call(plan.AbandonPlaybook)
	equal(t, "calls", s.called(), "choose hold choose release")
	equal(t, "the undo", string(s.got[3].Args), `{"id":"first"}`)
}

func TestAGroupIsUndoneOnlyByACallThatIsTheSameForAllItsLines(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{"{lines: $items}": "hold release", "{account: $item.account}": "hold release", "{sum: $item.sum}": "hold"} {
		s := bank(t, getAccount,
			"Skill hold: kinds: [{name: hold}], submit: [{name: hold, tool: hold, groupBy: $item.account, args: {lines: $items}, undo: {tool: release, args: "+args+"}}]",
			"Playbook p: undoOn: [leave], tasks: [{name: hold, skill: hold}, {name: look, read: get, after: [hold]}]")
		s.start("p")
		s.call("hold", `{"account": 1, "sum": 5}`)
		s.call("hold", `{"account": 1, "sum": 6}`)
		s.submit()
		equal(t, "leaving is refused with "+args, s.call(plan.AbandonPlaybook).Refusal != nil, want == "hold")
		equal(t, args, s.called(), want)
	}
}

func TestASupervisedJourneyGivesWayOnceItsConditionsLeaveNothingToDo(t *testing.T) {
	t.Parallel()
	s := bank(t, holdFunds, moveFunds,
		`Playbook p: abandon: {profiles: [chief]}, values: [{name: senior, value: "$('chief' in profiles)"}], tasks: [{name: hold, skill: hold, when: $values.senior}]`)
	s.start("p")
	s.call("move")
	equal(t, "a journey is open", s.call(plan.GetSelection).Journey != nil, false)
}

func TestAVariableFromAnEarlierReadOpensTheStepOfALaterOne(t *testing.T) {
	t.Parallel()
	s := bank(t, getAccount, holdFunds, "Skill find: invoke: {tool: find}", `Playbook p: tasks: [{name: who, read: find, subject: {name: $args.name}},
		{name: look, read: get, subject: {id: $args.id}, when: "$subject.name != ''"}, {name: hold, skill: hold, after: [look], when: $subject.id == 7}]`)
	s.start("p")
	s.call("find", `{"name": "shop"}`)
	s.call("get", `{"id": 7}`)
	equal(t, "steps", s.steps(), "who=done look=done hold=open")
}
