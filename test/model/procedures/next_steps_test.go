package procedures

import (
	"encoding/json"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/test/model/internal/harness"
)

// checkNextSteps checks that an honest agent could go on from this answer by doing what it is told.
func (c *conversation) checkNextSteps(answer protocol.Answer) {
	c.CheckNextSteps(c.name, harness.HonestAgent{
		Caller: c.caller(),
		Arguments: func(tool string, next protocol.NextStep) []any {
			args := c.argumentsFor(next)
			if c.skill(tool).isRead() {
				return []any{arguments{ID: args.ID, View: args.View}}
			}
			args.Tag, args.View = "rehearsed", ""
			return []any{args}
		},
		Respond: func(request toolcall.Request) toolcall.Result {
			var args struct{ ID string }
			c.Must(json.Unmarshal(request.Args, &args))
			return harness.Answered(response{ID: args.ID, Flag: new(true), OK: true, Names: ids[:2], Receipt: object{"number": 1}})
		},
		Excuses: func(args any, refusal *protocol.Refusal) bool {
			given, _ := args.(arguments)
			return refusal.Code == "GuardFailed" && given.ID == refusedID
		},
	}, answer)
}
