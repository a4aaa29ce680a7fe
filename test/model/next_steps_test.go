package model

import (
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/test/model/internal/harness"
)

// checkNextSteps checks that an honest agent could go on from this answer by doing what it is told.
func (c *conversation) checkNextSteps(answer protocol.Answer) {
	c.CheckNextSteps(c.name, harness.HonestAgent{
		Caller:    protocol.Caller{ID: agent, Groups: c.groups},
		Arguments: c.harmlessArguments,
		Respond: func(toolcall.Request) toolcall.Result {
			return harness.Answered(harness.Object{"left": true, "flagged": true, "id": "rehearsed"})
		},
	}, answer)
}

func (c *conversation) harmlessArguments(tool string, next protocol.NextStep) (candidates []any) {
	if tool == readSkill {
		return []any{harness.Object{}}
	}
	kinds := c.skill(tool).kinds
	allowed := kinds
	if named := next.Kinds[tool]; named != nil { // Each of them must be accepted.
		allowed = []string{named[c.tags%len(named)]}
	}
	for _, kind := range allowed {
		candidates = append(candidates, harness.Object{"tag": "rehearsed", "amount": 0, "group": 0}.With(len(kinds) > 1, "kind", kind))
	}
	return candidates
}
