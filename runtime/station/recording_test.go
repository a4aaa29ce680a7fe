package station_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/scenario"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
)

const (
	records       = `Station bank: audit: {record: true}`
	payIfCovered  = `Skill pay: immediate: true, kinds: [{name: pay}], submit: [{name: pay, tool: pay}], lookups: [{name: account, tool: balance}], guards: [{check: "CHECK", message: no}]`
	recordsOneDay = `Station bank: audit: {record: true, retention: 24h}`
)

func guardedPay(check string) string { return strings.Replace(payIfCovered, "CHECK", check, 1) }

func (s testStation) recorded(since time.Time) (events []*recording.Event) {
	recordings, err := s.Recordings(s.t.Context(), store.RecordingQuery{Since: since})
	must(s.t, err)
	for event, err := range recordings.Events(s.t.Context()) {
		must(s.t, err)
		events = append(events, event)
	}
	return events
}

func replayOf(events []*recording.Event, station, base *plan.Plan) *replay.Report {
	judging := replay.New(station, base, replay.Options{Examples: math.MaxInt, Trace: theRoom.Room})
	for _, event := range events {
		judging.Event(event)
	}
	return judging.Finish()
}

// outcome describes what a replay of the recordings finds under another station.
func (s testStation) outcome(objects ...string) string {
	return describeReport(replayOf(s.recorded(time.Time{}), bankPlan(s.t, objects...), nil))
}

func describeReport(report *replay.Report) string {
	text := fmt.Sprint(report.Rooms, " in all")
	for _, rule := range report.Rules {
		text += fmt.Sprintf(", %d %s at call %d", rule.Rooms, rule.Code, rule.Refusals[0].Call.Number)
	}
	for _, reason := range report.Reasons {
		text += fmt.Sprintf(", %d not judged at call %d", reason.Rooms, reason.Calls[0].Call.Number)
	}
	return text
}

// replaysExactly checks each verdict of a replay under the same station, and that its scenario passes.
func (s testStation) replaysExactly(compile func() *plan.Plan, calls int) {
	s.t.Helper()
	judge, events := replay.NewJudge(compile()), s.recorded(time.Time{})
	room := judge.NewRoom()
	equal(s.t, "recorded events", len(events), calls)
	for i, event := range events {
		verdict := judge.Event(room, event)
		equal(s.t, fmt.Sprint("the verdict on event ", i+1), verdict.Answer+verdict.Doubt, event.Answer.Refusal)
	}
	text, err := scenario.Write(compile(), replayOf(events, compile(), compile()).Traces)
	must(s.t, err)
	written, err := scenario.Parse("written.yaml", text)
	must(s.t, err)
	failures, err := scenario.NewPlayer(compile()).Play(s.t.Context(), written[0])
	if err != nil || len(failures) > 0 {
		s.t.Errorf("the scenario fails: %v %v\n%s", err, failures, text)
	}
}

func TestNothingIsRecordedByDefault(t *testing.T) {
	s := bank(t, payNow)
	s.call("pay", seven)
	equal(t, "events", len(s.recorded(time.Time{})), 0)
}

func TestANewLookupIsAnsweredByTheRoomsEarlierRead(t *testing.T) {
	s := bank(t, records, balance, payNow, noteNow)
	s.answer = always(answered(`{"left": 5}`))
	for room, tools := range map[string][]string{"looks": {"balance", "balance", "pay"}, "never looks": {"pay"}, "writes in between": {"balance", "note", "pay"}} {
		for _, tool := range tools {
			s.in(room, tool, `{}`)
		}
	}
	report := replayOf(s.recorded(time.Time{}), bankPlan(t, balance, guardedPay("$lookup.account.left > 9"), noteNow), nil)
	equal(t, "refused and not judged", fmt.Sprint(report.Refused, report.NotJudged), "1 2")
	finding := report.Rules[0].Refusals[0]
	equal(t, "the refusal", fmt.Sprint(finding.ID, " ", finding.Caller, " ", finding.Call.Number, " ", finding.Values), "looks visitor 3 map[$lookup.account.left:5]")
}

func TestTheLookupOfAnAuditedGuardIsRecorded(t *testing.T) {
	s := bank(t, records, strings.Replace(guardedPay("$lookup.account.left > 9"), "message: no", "message: no, enforcement: audit", 1))
	s.answer = always(answered(`{"left": 5}`))
	equal(t, "live", code(s.call("pay")), "")
	equal(t, "enforced", s.outcome(guardedPay("$lookup.account.left > 9")), "1 in all, 1 GuardFailed at call 1")
}

func TestARuleThatReadsARedactedValueIsNotJudged(t *testing.T) {
	const redacted = `, redact: [{paths: [cards.*.number, args.pin]}]`
	s := bank(t, records, balance+redacted, payNow+redacted)
	s.answer = always(answered(`{"left": 5, "cards": [{"number": "4111111111111111", "valid": true}]}`))
	s.call("balance")
	s.call("pay", `{"pin": "13572468", "sum": 7}`)
	stored := string(exactjson.Encode(s.recorded(time.Time{})))
	equal(t, "a secret is recorded", strings.Contains(stored, "4111111111111111") || strings.Contains(stored, "13572468"), false)

	const passes, refused, notJudged = "1 in all", "1 in all, 1 GuardFailed at call 2", "1 in all, 1 not judged at call 2"
	for check, want := range map[string]string{
		"$args.sum <= 7 and all($lookup.account.cards, .valid)": passes,
		"$args.sum <= $lookup.account.left":                     refused,
		"len($lookup.account.cards) > 1":                        refused,
		"$args.pin != '0000'":                                   notJudged,
		"len($args.pin) == 8":                                   notJudged,
		"none($lookup.account.cards, .number startsWith '41')":  notJudged,
		"toJSON($lookup.account) != ''":                         notJudged,
		"$args.pin not in ['0000', '1234']":                     notJudged,
		"($args?.pin ?? '') matches '[0-9]+'":                   notJudged,
		"type($args.pin) == 'string'":                           notJudged,
	} {
		equal(t, check, s.outcome(balance+redacted, guardedPay(check)+redacted), want)
	}
	for name, objects := range map[string][]string{
		"a value":    {balance, guardedPay("$values.short") + `, values: [{name: short, value: "$(len($args.pin) < 9)"}]`},
		"a schema":   {balance, payNow + `, input: {type: object, properties: {pin: {type: string, pattern: "^[0-9]+$"}}}`},
		"a key":      {balance, payNow + `, limits: [{max: 1, per: 1h, key: $item.pin}]`},
		"a subject":  {balance, payNow + ", autoTrigger: paying", `Playbook paying: tasks: [{name: pay, skill: pay, subject: {pin: $args.pin}}]`},
		"a readWhen": {balance, payNow + `, readWhen: "$args.pin == ''"`},
	} {
		equal(t, name, s.outcome(objects...), notJudged)
	}
}

func TestWhatOneSkillRedactsIsLeftOutOfTheOthersRecordings(t *testing.T) {
	const checksSaid = `, guards: [{check: "len($said) < 2", message: no}]`
	objects := []string{records, balance + ", redact: [{paths: [card]}]", guardedPay("$lookup.account.left > 1"), noteNow + ", redact: [{paths: [args.pin]}]"}
	s := bank(t, objects...)
	s.answer = func(request toolcall.Request) toolcall.Result {
		return answered(cmp.Or(map[string]string{"balance": `{"left": 5, "card": "4111111111111111"}`}[request.Tool], `{}`))
	}
	s.send(protocol.Request{Tool: "pay", Words: "my pin is 13572468"})
	s.send(protocol.Request{Tool: "note", Arguments: []byte(`{"pin": "13572468"}`), Words: "note it"})
	stored := string(exactjson.Encode(s.recorded(time.Time{})))
	equal(t, "a secret is recorded", strings.Contains(stored, "4111111111111111") || strings.Contains(stored, "13572468"), false)
	equal(t, "the same station", s.outcome(objects...), "1 in all")
	equal(t, "a rule on the words", s.outcome(payNow, noteNow+checksSaid), "1 in all, 1 not judged at call 2")
	equal(t, "a trigger on the words", s.outcome(payNow, noteNow,
		`Playbook paying: activation: {when: "any($said, # contains 'pin')"}, tasks: [{name: note, skill: note}, {name: pay, skill: pay, after: [note]}]`), "1 in all, 1 not judged at call 1")
}

func TestRefusedArgumentsThatWereWithheldAreNotJudged(t *testing.T) {
	const redacted = ", redact: [{paths: [args.pin]}]"
	s := bank(t, records, payNow+redacted+", input: {type: object, properties: {pin: {type: object}}}")
	equal(t, "live", code(s.call("pay", `{"pin": 13572468}`)), "InvalidArguments")
	equal(t, "a schema that allows them", s.outcome(payNow+redacted), "1 in all, 1 not judged at call 1")
	s.call("pay", `{}`)
	equal(t, "a later call", s.outcome(payNow+redacted+`, guards: [{check: "false", message: no}]`), "1 in all, 1 GuardFailed at call 2")
}

func TestAWriteThatAChangeLeavesUnsentIsNotJudged(t *testing.T) {
	s := bank(t, records, payNow)
	s.call("pay", seven)
	equal(t, "staged", s.outcome(payLater), "1 in all, 1 not judged at call 1")
	equal(t, "awaiting approval", s.outcome(payNow+", approval: {profiles: [chief]}"), "1 in all, 1 not judged at call 1")
}

func TestARoomWhoseStartIsMissingIsNotJudged(t *testing.T) {
	needsBalance := payNow + ", dependsOn: [balance]"
	s := bank(t, records, balance, needsBalance)
	s.call("balance")
	s.advanceClock(time.Minute)
	s.call("pay", seven)
	s.in("later", "balance", `{}`)
	equal(t, "whole", s.outcome(balance, needsBalance), "2 in all")
	equal(t, "cut by the time", describeReport(replayOf(s.recorded(s.now()), bankPlan(t, balance, needsBalance), nil)), "2 in all, 1 not judged at call 1")
}

func TestARoomWithALostEventIsNotJudged(t *testing.T) {
	s := bank(t, records, payLater)
	s.call("pay", seven)
	s.call("pay", `{}`)
	s.submit()
	events := s.recorded(time.Time{})
	equal(t, "without its second call", describeReport(replayOf(slices.Delete(events, 1, 2), bankPlan(t, payLater), nil)), "1 in all, 1 not judged at call 2")
}

func TestCallsWithNoRoomAreReplayedUnderTheNewFallback(t *testing.T) {
	const recordsStateless = `Station bank: audit: {record: true}, rooms: {fallback: stateless}`
	needsBalance := payNow + ", dependsOn: [balance]"
	s := bank(t, recordsStateless, balance, payNow)
	s.roomless(protocol.Request{Tool: "balance"})
	s.roomless(keyed(pay(seven), "k"))
	s.roomless(keyed(pay(seven), "k"))
	equal(t, "unchanged, where the repeat is no new call", s.outcome(stateless, balance, payNow+", limits: [{max: 1, per: 1h}]"), "2 in all")
	equal(t, "a rule that needs a room", s.outcome(stateless, balance, needsBalance), "2 in all, 2 RoomMissing at call 1")
	equal(t, "one room for the caller", s.outcome(`Station bank: rooms: {fallback: caller}`, balance, needsBalance), "1 in all")
	equal(t, "a deleted skill", s.outcome(stateless, balance), "2 in all, 1 UnknownTool at call 1")
}

func TestABaseReportsANewRefusalAfterOneThatTheAgentRecoveredFrom(t *testing.T) {
	needsBalance := payNow + ", dependsOn: [balance]"
	s := bank(t, records, balance, needsBalance)
	equal(t, "live", code(s.call("pay", seven)), "DependencyMissing")
	s.call("balance")
	s.call("pay", seven)
	stricter := bankPlan(t, balance, needsBalance+`, guards: [{check: $args.order < 7, message: no}]`)
	equal(t, "the change", describeReport(replayOf(s.recorded(time.Time{}), stricter, bankPlan(t, balance, needsBalance))), "1 in all, 1 GuardFailed at call 3")
}

func TestALineThatASubmitHoldsBackIsARefusal(t *testing.T) {
	s := bank(t, records, payLater)
	s.call("pay", seven)
	s.call("pay", `{}`)
	s.submit()
	equal(t, "a limit", s.outcome(payLater+", limits: [{max: 1, per: 1h}]"), "1 in all, 1 RateLimited at call 4")
	equal(t, "an approval", s.outcome(payLater+", approval: {profiles: [chief]}"), "1 in all, 1 ApprovalPending at call 4")
}

func TestConsentApprovalsAndOffersAreReplayed(t *testing.T) {
	objects := []string{
		records, payNow + ", confirm: {text: sure}", `Skill note: kinds: [{name: note}], submit: [{name: note, tool: note}], approval: {profiles: [chief]}, confirm: {text: sure}`,
		`Skill browse: invoke: {tool: menu}, kinds: [{name: dish, offers: $response.dishes}], submit: [{name: order, tool: order}]`,
	}
	s := bank(t, objects...)
	s.answer = always(answered(`{"dishes": [{"name": "soup"}, {"name": "pie"}]}`))
	asked := s.ask("pay", seven, nil)
	equal(t, "confirmed", code(s.ask("pay", seven, yes(asked))), "")
	offers := s.call("browse").Offers
	added := s.call(plan.AddToSelection, fmt.Sprintf(`{"offer": %q}`, offers[1].ID))
	s.call(plan.RemoveFromSelection, fmt.Sprintf(`{"line": %q}`, added.Line.ID))
	s.call("note")
	must(t, s.DecideApproval(t.Context(), chief, s.waiting()[0].ID, station.ApprovalDecision{Decision: station.Approve}))
	shown := s.call(plan.GetSelection)
	equal(t, "confirmed in the widget", s.confirmInWidget(shown.Selection.Digest, shown.Secret).Submit.State, protocol.Complete)

	s.replaysExactly(func() *plan.Plan { return bankPlan(t, objects...) }, 9)
	stored := string(exactjson.Encode(s.recorded(time.Time{})))
	equal(t, "a secret is recorded", strings.Contains(stored, shown.Secret) || strings.Contains(stored, asked.Prompt.Secret[:32]), false)
}

func TestARepeatAndTheModelsOpeningAreReplayed(t *testing.T) {
	objects := []string{records, payNow + ", limits: [{max: 1, per: 1h}]", noteNow,
		`Playbook paying: activation: {intent: pay}, tasks: [{name: pay, skill: pay}, {name: note, skill: note, after: [pay]}]`}
	s := bank(t, objects...)
	s.ranking = activation.Ranking{Mode: calibration.Enforce, Playbooks: map[string]float64{"paying": 0.99}, Proved: []string{"paying"}}
	s.call(plan.SeekGuidance, `{"request": "pay the bill"}`)
	equal(t, "the model has opened the playbook", code(s.call("note")), "TaskWaiting")
	s.replaysExactly(func() *plan.Plan { return bankPlan(t, objects...) }, 2)

	lost := pay(seven)
	lost.Room = "lost"
	s.loseAnswer(lost)
	equal(t, "a repeat", saysRepeat(s.in("lost", "pay", seven)), true)
	equal(t, "the repeat takes no second slot", s.outcome(objects...), "2 in all, 1 TaskWaiting at call 2")
}

func TestALineIsFoundAfterAnExpiryHasNumberedAnUndo(t *testing.T) {
	objects := []string{records, getAccount, holdFunds, moveFunds, transfer, payLater}
	s := bank(t, objects...)
	s.call(plan.StartPlaybook, `{"playbook": "transfer"}`)
	s.call("hold")
	s.advanceClock(25 * time.Hour)
	added := s.call("pay", seven)
	equal(t, "the undo has taken an id", added.Line.ID, "l3")
	equal(t, "live", code(s.call(plan.RemoveFromSelection, `{"line": "l3"}`)), "")
	equal(t, "replayed", s.outcome(objects...), "1 in all")
}

func TestErasureAndRetentionCoverRecordings(t *testing.T) {
	s := bank(t, recordsOneDay, balance)
	other, stranger := s.replica(), protocol.Caller{ID: "stranger"}
	callers := func() (names string) {
		other.recorded(time.Time{})
		for _, event := range s.recorded(time.Time{}) {
			names += event.Caller + " "
		}
		return names
	}
	s.call("balance")
	s.send(protocol.Request{Caller: stranger, Tool: "balance"})
	equal(t, "before", len(callers()), len("visitor stranger "))
	other.call("balance") // This one is still in the other replica's memory.
	must(t, s.Erase(t.Context(), visitor.ID))
	equal(t, "after the erasure", callers(), "stranger ")

	s.advanceClock(23 * time.Hour)
	s.call("balance")
	must(t, s.Maintain(t.Context()))
	equal(t, "within the retention", callers(), "stranger visitor ")
	s.advanceClock(2 * time.Hour)
	must(t, s.Maintain(t.Context()))
	equal(t, "past the retention", callers(), "visitor ")
}

func TestEventsOfSeveralCallersAndReplicasComeInTheOrderOfTheirTimes(t *testing.T) {
	s := bank(t, records, balance)
	replicas, want := []testStation{s, s.replica()}, ""
	for n := range 30 {
		s.advanceClock(300 * time.Microsecond)
		replicas[n%2].send(protocol.Request{Caller: protocol.Caller{ID: fmt.Sprint("caller-", n%3)}, Tool: "balance", Arguments: fmt.Appendf(nil, `{"n":%d}`, n)})
		if want += fmt.Sprintf(`{"n":%d} %t `, n, n >= 27); n%7 == 0 {
			replicas[n%2].recorded(time.Time{})
		}
	}
	replicas[1].recorded(time.Time{})
	got := ""
	for _, event := range s.recorded(time.Time{}) {
		got += fmt.Sprintf("%s %t ", event.Request.Arguments, event.Last)
	}
	equal(t, "events", got, want)
}

func TestACallIsServedIfItCannotBeRecorded(t *testing.T) {
	s := bank(t, records, balance)
	must(t, s.store.Close())
	equal(t, "the read", code(s.call("balance")), "")
	s.Drain()
	equal(t, "unrecorded events", s.UnrecordedEvents(), 1)
}
