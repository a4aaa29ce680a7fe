package procedures

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/model/internal/harness"
)

// follower is an agent that knows nothing of the playbook, and does what the next step of each answer says.
type follower struct {
	*conversation
	answer protocol.Answer
	// visits counts how often each instruction has been given in each state of the journey.
	visits map[string]int
	// choice picks one of several tools. It moves on after a refusal.
	choice int
}

// patience is how often the follower does the same thing in the same state before that counts as a loop.
const patience = 3

// follow checks that the open journey can be brought to an end by following the answers, while the tool server and
// the admin cooperate.
func (c *conversation) follow(kind string, first protocol.Answer) {
	f := &follower{conversation: c, answer: first, visits: map[string]int{}, choice: c.weather(6)}
	c.Logf("the agent follows the answers")
	open := c.journey
	for open != nil && c.journey == open {
		if f.answer.Next == "" { // A tool's own result may have no next step, and then the agent asks for one.
			f.answer = f.getSelection()
		}
		next := f.answer.NextStep
		c.Logf("  %s", f.answer.Next)
		state := fmt.Sprint(next.Advice, next.Tools, next.Args["line"], f.fingerprint())
		switch f.visits[state]++; {
		case f.visits[state] <= patience:
			if f.answer.Refusal != nil || next.Advice == protocol.AdviseRetry {
				f.choice++
			}
			f.answer = f.obey(next)
		case !c.hasPending() && !c.requiredLeft():
			c.Reached["a follower is left with nothing that is required"]++
			return
		case next.WayOut != nil && f.visits[state] == patience+1:
			c.Reached["a follower takes an exit"]++
			f.answer = f.call(protocol.NextStep{Tools: next.WayOut})
		default:
			cause := c.hopeless()
			c.Require("NoDeadEnd", cause != "", "the agent is told again and again: %s", f.answer.Next)
			c.Reached["a journey cannot be finished: "+cause]++
			return
		}
	}
	c.Reached.Count("a follower ends a journey "+kind, open != nil)
}

func (f *follower) fingerprint() string {
	var text strings.Builder
	for _, s := range f.progress().all() {
		fmt.Fprint(&text, s.state(), len(s.finished), s.hasUnsent())
	}
	return fmt.Sprint(text.String(), len(f.pending()), len(f.stranded), len(f.undoings))
}

// obey does what the next step says. Where that leaves the choice to the person, they want to go on.
func (f *follower) obey(next protocol.NextStep) protocol.Answer {
	switch {
	case next.Advice == protocol.AdviseAdmin:
		return f.askAnAdmin()
	case next.Advice == protocol.AdviseCheck:
		return f.removeOrRetry(f.lineNamed(next.Args["line"].(string)))
	case next.Advice == protocol.AdviseTell || next.Advice == protocol.AdviseFix:
		return f.heedTheMessage()
	case next.Advice == protocol.AdviseReread:
		return f.readAgain(next.Tools)
	case len(next.Tools) == 0:
		return f.getSelection()
	default:
		return f.call(next)
	}
}

// call calls one of the named tools, with harmless arguments unless the next step gives some.
func (f *follower) call(next protocol.NextStep) protocol.Answer {
	switch tool := next.Tools[f.choice%len(next.Tools)]; tool {
	case "abandon_playbook":
		return f.abandon()
	case "get_selection":
		return f.getSelection()
	case "submit_selection":
		return f.submit(next.Args["digest"].(string), false)
	case "remove_from_selection":
		return f.remove(f.lineNamed(next.Args["line"].(string)))
	default:
		return f.callSkill(f.skill(tool), f.argumentsFor(next))
	}
}

func (c *conversation) argumentsFor(next protocol.NextStep) arguments {
	args := arguments{ID: ids[0], View: fullView, Zone: zones[0], Amount: new(0), Slot: fmt.Sprint("slot", c.tags)}
	for _, known := range []map[string]any{next.Subject, next.Args} {
		encoded, _ := json.Marshal(known)
		c.Must(json.Unmarshal(encoded, &args))
	}
	return args
}

// removeOrRetry retries an errored line. If that has not helped, it removes the line.
func (f *follower) removeOrRetry(l *line) protocol.Answer {
	if f.answer.Refusal != nil && !l.begun() {
		return f.remove(l)
	}
	return f.submit(f.getSelection().Selection.Digest, true)
}

func (f *follower) lineNamed(id string) *line {
	l := harness.Find(f.lines, func(l *line) bool { return l.id == id })
	f.Require("NoDeadEnd", l != nil, "the selection has no line %s", id)
	return l
}

func (f *follower) askAnAdmin() protocol.Answer {
	for f.settleOne(sent) {
		f.Reached["a follower waits for an admin"]++
	}
	return f.getSelection()
}

// changeTheSelection removes a line that a submit guard refuses. The guard's message would say which.
func (f *follower) changeTheSelection() protocol.Answer {
	if l := harness.Find(f.pending(), func(l *line) bool { return *l.Amount == refusedAtSubmit }); l != nil {
		return f.remove(l)
	}
	return f.getSelection()
}

// readAgain repeats the named reads, with the arguments that their steps show.
func (f *follower) readAgain(tools []string) protocol.Answer {
	f.Reached["a follower reads again"]++
	for _, step := range f.getSelection().Journey.Steps {
		if step.State == protocol.StepDone && f.journey != nil && slices.Contains(tools, step.Methods[0].Tool) {
			f.call(protocol.NextStep{Tools: []string{step.Methods[0].Tool}, Args: step.Methods[0].Args, Subject: step.Subject})
		}
	}
	return f.getSelection()
}

// heedTheMessage gets the change or the admin that a refusal or a blocker asks for. Otherwise the agent can only ask again what to do.
func (f *follower) heedTheMessage() protocol.Answer {
	switch codeOf(f.answer) {
	case "GuardFailed", "":
		return f.changeTheSelection()
	case "OutcomeUnknown":
		return f.askAnAdmin()
	case "TaskSkipped": // An errored line that cannot be retried can still be removed.
		if l := harness.Find(f.pending(), func(l *line) bool { return l.has(errored) && !l.begun() }); l != nil {
			return f.remove(l)
		}
	}
	return f.getSelection()
}

func (r *room) hasSubmitGuard() bool {
	return slices.ContainsFunc(r.progress().all(), func(s *status) bool { return s.sub != nil && s.sub.guarded })
}

// hopeless says why the playbook's own rules keep the journey from being finished, or returns "".
func (r *room) hopeless() string {
	if slices.ContainsFunc(r.lines, func(l *line) bool { return l.begun() && *l.Amount == refusedAtSubmit }) && r.hasSubmitGuard() {
		return "a sub-playbook's submit guard refuses a line that has gone out"
	}
	for _, s := range harness.Filter(r.progress().steps(), func(s *status) bool { return s.isOpen() && s.isRead() }) {
		refused := s.aboutID && s.in.id == refusedID || s.onOpen != nil && s.gatewayArguments().ID == refusedID
		if refused && slices.ContainsFunc(s.methods, func(m *method) bool { return m.skill.picky }) {
			return "a skill's guard refuses the read of a step"
		}
	}
	return ""
}
