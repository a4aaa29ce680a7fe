package harness

import (
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/render"
)

// longestCall is how long a rehearsed call may wait for a step.
const longestCall = 20 * time.Second

// rehearsal is a copy of a room, in which calls can be tried without changing the real one. It has no locks, rate limits,
// events or ranker, and its tool server never fails. So whatever refuses a call there, the gateway could have known.
type rehearsal struct {
	plan   *plan.Plan
	caller protocol.Caller
	now    time.Time
	room   []byte
	// answer is the answer to the last call.
	answer  protocol.Answer
	respond func(toolcall.Request) toolcall.Result
}

// after returns the rehearsal as it is after one more call.
func (r rehearsal) after(tool string, args any) rehearsal {
	call := engine.Call{
		Request: &protocol.Request{Caller: r.caller, Tool: tool, Arguments: exactjson.Encode(args)}, Nonce: "nonce", WaitUntil: r.now.Add(longestCall),
	}
	for {
		state := r.load()
		call.FinishedWrites = state.Room.FinishedWrites()
		result := r.run(engine.New(state, call), state)
		if r.room = journey.EncodeRoom(state.Room); result.ResumeAt.IsZero() {
			r.answer = render.Answer(result, r.plan.Spec.Language, false)
			return r
		}
		r.now, call.Earlier = result.ResumeAt, result
	}
}

func (r rehearsal) load() *journey.Transition {
	room, _, err := journey.DecodeRoom(r.room)
	if err != nil {
		panic(err)
	}
	state := &journey.Transition{Plan: r.plan, Room: room, Now: r.now}
	state.Refresh("next", false)
	return state
}

func (r rehearsal) run(command *engine.Command, state *journey.Transition) *engine.Result {
	for {
		switch action := command.Next().(type) {
		case *engine.ReadSchema:
			action.Schema = inputschema.Any
		case *engine.ReadDigest:
			action.Digest = state.Digest()
		case *engine.ReadTool:
			action.Result = r.respond(action.Request)
		case *engine.Send:
			action.Result = r.respond(action.Request)
		case *engine.Result:
			return action
		}
	}
}
