package engine_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// TestScripts plays the files in testdata against the engine alone, with no store, clock or tool server.
// Run it with -rewrite to record the output of a new script, and then review that output.
//
//	station               The input has one object on each line, as "Kind name: spec". It starts a new room.
//	call TOOL [options]   The output lists each action that the engine asked for.
//	audit TOOL [options]  Like call, with an audit run at Decided.
//
// In the input of a call, "args: JSON" gives its arguments, and "TOOL: REPLY" queues a reply of that tool.
// A reply is JSON, or one of reject, error, timeout, lock-busy, lock-waited and lock-unresolved. The default is {}.
// submit_selection gets the current digest unless args names one. The options are:
//
//	key=K      an idempotency key          event=TYPE  an event waits in the room
//	score=P    the model is sure of P      lost        the answers to earlier writes were lost
//	closed     the host has disconnected   stopping    the gateway is about to stop
//	limited    the rate limit is reached   crash=N     the replica dies at its Nth Send
func TestScripts(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		s := &script{}
		datadriven.RunTest(t, path, func(t *testing.T, step *datadriven.TestData) string {
			if step.Cmd == "station" {
				s = &script{plan: compile(t, step.Input), receipts: map[string][]byte{}, stored: journey.EncodeRoom(&journey.Room{UID: "room"})}
				return "ok"
			}
			return s.call(t, step)
		})
	})
}

func compile(t *testing.T, objects string) *plan.Plan {
	text := `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: shop}, spec: {upstreams: [{name: tools, mcp: {url: "http://tools.invalid"}}]}}`
	for object := range strings.Lines(objects) {
		head, spec, _ := strings.Cut(strings.TrimSpace(object), ": ")
		kind, name, _ := strings.Cut(head, " ")
		if kind == "Skill" {
			spec = "cognitive: {objective: test}, " + spec
		}
		text += fmt.Sprintf("\n---\n{apiVersion: convoy.dev/v1alpha1, kind: %s, metadata: {name: %s}, spec: {station: shop, %s}}", kind, name, spec)
	}
	compiled, err := manifest.Parse("station.yaml", []byte(text)).Station()
	if err != nil {
		t.Fatal(err)
	}
	return compiled.Plan
}

// script holds what a store would hold between calls.
type script struct {
	plan     *plan.Plan
	stored   []byte
	journal  map[int][]byte
	receipts map[string][]byte
	// elapsed is how long calls have paused so far.
	elapsed time.Duration
}

var scriptStart = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func (s *script) now() time.Time { return scriptStart.Add(s.elapsed) }

// load reads the room as another replica would: the last whole room, and the journal entries since.
func (s *script) load(t *testing.T) *journey.Transition {
	room, _, err := journey.DecodeRoom(s.stored)
	if err != nil {
		t.Fatal(err)
	}
	state := &journey.Transition{Plan: s.plan, Room: room, Now: s.now()}
	if room.Submit != nil {
		var entries [][]byte
		for position := room.Submit.EndedCalls(); s.journal[position] != nil; position++ {
			entries = append(entries, s.journal[position])
		}
		if err := state.ApplyJournal(entries); err != nil {
			t.Fatal(err)
		}
	}
	return state
}

// run is one call in progress.
type run struct {
	*script
	t       *testing.T
	step    *datadriven.TestData
	state   *journey.Transition
	replies map[string][]string
	sends   int
	held    bool
	output  []string
}

func (s *script) call(t *testing.T, step *datadriven.TestData) string {
	r := &run{script: s, t: t, step: step, state: s.load(t), replies: map[string][]string{}}
	for line := range strings.Lines(step.Input) {
		name, reply, _ := strings.Cut(strings.TrimSpace(line), ": ")
		r.replies[name] = append(r.replies[name], reply)
	}
	if r.state.Room.Submit != nil {
		r.state.Recover()
		r.print("Recover%s", r.commit(true))
	}
	request := &protocol.Request{Caller: protocol.Caller{ID: "agent"}, Tool: step.CmdArgs[0].Key, IdempotencyKey: r.option("key"), Arguments: []byte(r.next("args"))}
	if request.Tool == plan.SubmitSelection && !strings.Contains(string(request.Arguments), "digest") {
		args, _ := exactjson.Decode(request.Arguments)
		args.(map[string]any)["digest"] = r.state.Digest()
		request.Arguments = exactjson.Encode(args)
	}
	call := engine.Call{Request: request, FinishedWrites: r.state.Room.FinishedWrites(), Nonce: "nonce", WaitUntil: s.now().Add(20 * time.Second)}
	var audit *engine.Command
	if step.Cmd == "audit" {
		clone, err := r.state.CloneForAudit()
		if err != nil {
			t.Fatal(err)
		}
		audit = engine.New(clone, call)
	}
	for command := engine.New(r.state, call); ; {
		action := command.Next()
		if _, decided := action.(*engine.Decided); decided && audit != nil {
			r.audit(command, audit)
		}
		if result, ended := action.(*engine.Result); ended && !result.ResumeAt.IsZero() {
			r.print("Resume after %s", result.ResumeAt.Sub(s.now()))
			s.elapsed, call.Earlier = result.ResumeAt.Sub(scriptStart), result
			r.state, r.held = s.load(t), false
			command = engine.New(r.state, call)
		} else if !r.perform(action) {
			return strings.Join(r.output, "\n")
		}
	}
}

func (r *run) audit(command, audit *engine.Command) {
	start := len(r.output)
	for action := audit.Next(); reflect.TypeOf(action) != reflect.TypeFor[*engine.Decided](); action = audit.Next() {
		r.perform(action)
	}
	for i := start; i < len(r.output); i++ {
		r.output[i] = "  audit: " + r.output[i]
	}
	command.KeepAuditState(audit)
	command.LogWouldRefuse(audit)
}

// perform does one action and prints it. It reports whether the call goes on.
func (r *run) perform(action engine.Action) bool {
	switch action := action.(type) {
	case *engine.ReadSchema:
		action.Schema = inputschema.Any
	case *engine.ReadDigest:
		action.Digest = r.state.Digest()
	case *engine.CheckShutdown:
		action.TooLate = r.step.HasArg("stopping")
	case *engine.Decided:
	case *engine.ReadTool:
		reply := r.next(action.Request.Tool)
		action.LockErr = map[string]error{"lock-busy": journey.ErrLockTaken, "lock-waited": engine.ErrLockWaited, "lock-unresolved": journey.ErrLockUnresolved}[reply]
		action.Result = resultOf(reply)
		lock := map[engine.LockMode]string{engine.LockOrWait: " (lock or wait)", engine.LockOrGiveUp: " (lock or give up)"}[action.Lock]
		r.print("ReadTool %s %s%s -> %s", action.Request.Tool, action.Request.Args, lock, reply)
	case *engine.ExtendLocks:
		action.Extended = true
		r.print("ExtendLocks")
	case *engine.ReadEvents:
		if event := r.option("event"); event != "" {
			action.Events = []protocol.QueuedEvent{{ID: "1", Type: event}}
		}
		r.print("ReadEvents")
	case *engine.ReadReceipt:
		action.Receipt, _ = journey.DecodeReceipt(r.receipts[action.Name])
		r.print("ReadReceipt -> found=%t", action.Receipt != nil)
	case *engine.ReadDelivery:
		if action.Lost = r.step.HasArg("lost"); action.Lost {
			action.Unanswered = &journey.UnansweredWrite{Number: action.Number}
		}
		r.print("ReadDelivery of write %d -> lost=%t", action.Number, action.Lost)
	case *engine.Rank:
		if best := r.option("score"); best != "" {
			action.Ranking = activation.Ranking{Mode: calibration.Enforce, Playbooks: map[string]float64{best: 1}, Proved: []string{best}}
		}
		r.print("Rank %v", action.Question.Playbooks)
	case *engine.CheckConnection:
		action.Closed = r.step.HasArg("closed")
		r.print("CheckConnection -> closed=%t", action.Closed)
	case *engine.Commit:
		r.print("Commit%s", r.commit(true))
	case *engine.Hold:
		r.hold(action)
	case *engine.Send:
		if r.sends++; r.option("crash") == strconv.Itoa(r.sends) {
			r.print("Send %s %s -> crash", action.Request.Tool, action.Request.Args)
			return false
		}
		reply := r.next(action.Request.Tool)
		action.Result = resultOf(reply)
		r.print("Send %s %s -> %s", action.Request.Tool, action.Request.Args, reply)
	case *engine.Result:
		r.print("Result%s", summary(action))
		return false
	default:
		r.t.Fatalf("the script cannot perform %T", action)
	}
	return true
}

// hold also checks that the room can be rebuilt from what has been stored, as it must be after a crash.
func (r *run) hold(hold *engine.Hold) {
	if r.step.HasArg("limited") && len(r.state.SlotsTaken) > 0 {
		hold.Rejected = &journey.RateLimitError{RateLimitSlot: r.state.SlotsTaken[0]}
		r.print("Hold -> rate limited")
		return
	}
	if !r.held {
		r.journal = map[int][]byte{}
	}
	whole := !r.held || r.state.Room.Submit == nil || slices.ContainsFunc(r.state.Journal, journey.JournalEntry.NeedsRoom)
	r.held = true
	r.print("Hold %s, %d locks%s", map[bool]string{true: "room", false: "journal"}[whole], len(hold.KeepLocks), r.commit(whole))
	if rebuilt, live := journey.EncodeRoom(r.load(r.t).Room), journey.EncodeRoom(r.state.Room); !bytes.Equal(rebuilt, live) {
		r.t.Errorf("the stored room and journal give\n%s\nbut the room is\n%s", rebuilt, live)
	}
}

// commit stores the effects, and returns the events that they log.
func (r *run) commit(wholeRoom bool) (events string) {
	if wholeRoom {
		r.stored = journey.EncodeRoom(r.state.Room)
	}
	for _, entry := range r.state.Journal {
		r.journal[entry.Position] = exactjson.Encode(entry)
	}
	for _, receipt := range r.state.Receipts {
		r.receipts[receipt.Name] = journey.EncodeReceipt(&receipt)
	}
	for _, entry := range r.state.LogEntries {
		events += " " + strings.TrimSuffix(entry.Event+"/"+entry.Code+entry.By, "/")
	}
	r.state.Effects = journey.Effects{}
	if events != "" {
		return ", logs" + events
	}
	return ""
}

func (r *run) print(format string, values ...any) {
	r.output = append(r.output, fmt.Sprintf(format, values...))
}

func (r *run) option(name string) (value string) {
	if r.step.HasArg(name) {
		r.step.ScanArgs(r.t, name, &value)
	}
	return value
}

// next returns the next queued reply. The last one is repeated.
func (r *run) next(name string) string {
	queued := r.replies[name]
	if len(queued) == 0 {
		return "{}"
	}
	r.replies[name] = queued[min(1, len(queued)-1):]
	return queued[0]
}

func resultOf(reply string) toolcall.Result {
	switch reply {
	case "reject":
		return toolcall.Result{Outcome: toolcall.Refused, Reason: reply}
	case "error":
		return toolcall.Result{Outcome: toolcall.Errored, Reason: reply, Raw: []byte(`{"isError":true}`)}
	case "timeout":
		return toolcall.Result{Outcome: toolcall.Unknown, Reason: reply}
	default:
		return toolcall.Result{Outcome: toolcall.Answered, Raw: []byte(`{"structuredContent":` + reply + `}`)}
	}
}

func summary(result *engine.Result) string {
	var text strings.Builder
	answer := result.Answer
	if answer.Raw != nil {
		fmt.Fprintf(&text, " raw=%s", answer.Raw)
	}
	if answer.Refusal != nil {
		fmt.Fprintf(&text, " refusal=%s", answer.Refusal.Code)
	}
	if result.Repeated {
		text.WriteString(" repeat")
	}
	if answer.Submit != nil {
		fmt.Fprintf(&text, " submit=%s", answer.Submit.State)
	}
	for _, update := range answer.Updates {
		fmt.Fprintf(&text, " update=%s", update.Type)
	}
	if answer.Journey != nil {
		fmt.Fprintf(&text, " journey=%s", answer.Journey.Playbook)
	}
	if answer.Selection != nil {
		for _, line := range answer.Selection.Lines {
			fmt.Fprintf(&text, " %s:%s=%s", line.ID, line.Skill, line.State)
		}
		for _, blocker := range answer.Selection.Blockers {
			fmt.Fprintf(&text, " blocker=%s", blocker.Code)
		}
	}
	return text.String()
}
