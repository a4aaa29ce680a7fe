package replay

import (
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/engine"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// staged holds what the pending lines of a transcript need at their submit. Their writes really went out when they were
// staged, so their lookups get the answers of that time again.
type staged struct {
	lookups knownAnswers
	writes  []*recording.Exchange
}

// loggedAnswers serves one call of a transcript with its own result, and its lookups with those of earlier calls.
type loggedAnswers struct {
	*logged
	// call and skill are nil for one of Convoy's own tools.
	call  *transcript.Call
	skill *plan.Skill
	// isSubmit is true for a submit that is made for the agent.
	isSubmit bool
	// wasRead is true once the call has been made as a read, and wasSent once it has been made as a write.
	wasRead, wasSent bool
}

// exchangeOf returns a transcript's call as a call of a tool server. It has no Result if the call has none.
func exchangeOf(call *transcript.Call, upstream, tool string, args []byte) *recording.Exchange {
	exchange := &recording.Exchange{Upstream: upstream, Tool: tool, Args: args, Outcome: toolcall.Answered, Result: call.Result}
	if call.IsError {
		exchange.Outcome, exchange.Reason = toolcall.Errored, exactjson.Text(toolcall.Result{Raw: call.Result}.Response())
		exchange.Fault = &toolcall.Fault{Message: exchange.Reason}
	}
	return exchange
}

func answered(exchange *recording.Exchange) *recording.Exchange {
	if exchange.Result == nil {
		return nil
	}
	return exchange
}

func (a *loggedAnswers) read(need *engine.ReadTool) *recording.Exchange {
	request, known := need.Request, &a.room.known
	if need.Purpose == engine.ForAgent && a.call != nil {
		own := exchangeOf(a.call, request.Upstream, request.Tool, request.Args)
		if a.wasRead = true; a.judge.readByGateway[request.Tool] {
			known.add(own)
		}
		return answered(own)
	}
	var exchange *recording.Exchange
	if need.Purpose == engine.ForStep {
		exchange = a.lastBeforeNextWrite(request)
	} else if a.isSubmit || a.submits && a.call == nil {
		exchange = a.staged.lookups.find(request)
	}
	if exchange == nil {
		exchange = known.find(request)
	}
	if exchange != nil && need.Purpose == engine.ForRule && a.call != nil && a.skill.IsWrite() {
		a.staged.lookups.add(exchange)
	}
	return exchange
}

// lastBeforeNextWrite answers the gateway's read for a step with the agent's own last such read before it wrote again.
func (a *loggedAnswers) lastBeforeNextWrite(request toolcall.Request) (last *recording.Exchange) {
	if a.skill != nil && a.skill.IsWrite() && !a.wasSent && !a.wasRead { // The reads after this write cannot come before it.
		return nil
	}
	for i := a.position + 1; i < len(a.calls); i++ {
		skill := a.judge.skillFor[a.calls[i].Tool]
		if skill == nil || skill.IsWrite() {
			break
		}
		if read := skill.Passthrough(); read != nil {
			if exchange := exchangeOf(&a.calls[i], read.Upstream, read.Tool, a.calls[i].Arguments); isAnswerTo(exchange, request) {
				last = answered(exchange)
			}
		}
	}
	return last
}

// own returns the result of the call as that of its skill's main write, or nil if the skill sends nothing.
func (a *loggedAnswers) own() *recording.Exchange {
	i := slices.IndexFunc(a.skill.Submit, func(call *plan.SubmitCall) bool { return !call.Notify })
	if len(a.skill.Submit) == 0 {
		return nil
	}
	main := a.skill.Submit[max(i, 0)]
	return exchangeOf(a.call, main.Upstream, main.Tool, a.call.Arguments)
}

// stage keeps the call's result for the submit that will send its line.
func (a *loggedAnswers) stage() {
	if own := a.own(); own != nil && !a.wasSent {
		a.staged.writes = append(a.staged.writes, own)
	}
}

func (a *loggedAnswers) write(request toolcall.Request) *recording.Exchange {
	a.room.known.forget(request.Tool)
	hasTool := func(write *recording.Exchange) bool { return write != nil && write.Tool == request.Tool }
	if a.call != nil && !a.wasSent && hasTool(a.own()) {
		a.wasSent = true
		return answered(a.own())
	}
	writes := a.staged.writes
	i := slices.IndexFunc(writes, func(write *recording.Exchange) bool { return isAnswerTo(write, request) })
	if i < 0 {
		i = slices.IndexFunc(writes, hasTool)
	}
	if i < 0 {
		return nil
	}
	write := writes[i]
	a.staged.writes = slices.Delete(writes, i, i+1)
	return answered(write)
}

func (*loggedAnswers) rewind()        {}
func (*loggedAnswers) timeHasPassed() {}
