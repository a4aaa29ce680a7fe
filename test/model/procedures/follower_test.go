package procedures

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/model/internal/harness"
)

// follower is an agent that knows nothing of the playbook, and does what the Next line of each answer says.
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

var (
	nextLine   = regexp.MustCompile(`(?m)^Next: (.*)$`)
	exitOffer  = regexp.MustCompile(` If the playbook cannot be finished, call (.+)\.$`)
	suggestion = regexp.MustCompile(` The request suggests .*, but the person chooses\.`)
	digest     = regexp.MustCompile(`digest \S+`)
	toolName   = regexp.MustCompile(`\b[rw]\d+\b`)
	subject    = regexp.MustCompile(`\b(id|zone)\W+(\w+)`)
)

// instructions has what the follower does for each form of the Next line.
var instructions = []struct {
	form *regexp.Regexp
	do   func(f *follower, said []string) protocol.Answer
}{
	{regexp.MustCompile(`call submit_selection with digest (\S+)\.$`), func(f *follower, said []string) protocol.Answer { return f.submit(said[1], false) }},
	{regexp.MustCompile(`call remove_from_selection with line (\S+)\.$`), (*follower).fixOrRemove},
	{regexp.MustCompile(`^find out whether line (\S+) took effect`), (*follower).removeOrRetry},
	{regexp.MustCompile(`sends only what is left\.$`), (*follower).retry},
	{regexp.MustCompile(`^tell the person that an admin must check`), (*follower).askAnAdmin},
	{regexp.MustCompile(`^tell the person what is blocked, and change the selection`), (*follower).changeTheSelection},
	{regexp.MustCompile(`needs a more complete answer, so call (.+) again`), (*follower).readAgain},
	{regexp.MustCompile(`^if the arguments were wrong|^do what the refusal says`), (*follower).heedTheRefusal},
	{regexp.MustCompile(`(?:^|, )call (.+?)(?: with (\{.*\})| for (.+))?\.$`), func(f *follower, said []string) protocol.Answer {
		return f.call(said[1], said[2], said[3])
	}},
}

// follow checks that the open journey can be brought to an end by following the answers, while the tool server and
// the admin cooperate.
func (c *conversation) follow(kind string, first protocol.Answer) {
	f := &follower{conversation: c, answer: first, visits: map[string]int{}, choice: c.weather(6)}
	c.Logf("the agent follows the answers")
	open := c.journey
	for open != nil && c.journey == open {
		next := f.next()
		c.Logf("  Next: %s", next)
		exit := exitOffer.FindStringSubmatch(next)
		next = suggestion.ReplaceAllString(exitOffer.ReplaceAllString(next, ""), "")
		state := digest.ReplaceAllString(next, "") + f.fingerprint()
		switch f.visits[state]++; {
		case f.visits[state] <= patience:
			if f.answer.Refusal != nil {
				f.choice++
			}
			f.answer = f.obey(next)
		case !c.hasPending() && !c.requiredLeft():
			c.Reached["a follower is left with nothing that is required"]++
			return
		case exit != nil && f.visits[state] == patience+1:
			c.Reached["a follower takes an exit"]++
			f.answer = f.call(exit[1], "", "")
		default:
			cause := c.hopeless()
			c.Require("NoDeadEnd", cause != "", "the agent is told again and again: %s", next)
			c.Reached["a journey cannot be finished: "+cause]++
			return
		}
	}
	c.Reached.Count("a follower ends a journey "+kind, open != nil)
}

// next returns the answer's instruction. A tool's own result may have none, and then the agent asks for one.
func (f *follower) next() string {
	text := f.answer.Text
	var result struct{ Content []struct{ Text string } }
	if json.Unmarshal(f.answer.Raw, &result) == nil && len(result.Content) > 0 {
		text = result.Content[len(result.Content)-1].Text
	}
	if !nextLine.MatchString(text) {
		f.answer = f.getSelection()
		text = f.answer.Text
	}
	found := nextLine.FindStringSubmatch(text)
	f.Require("NoDeadEnd", found != nil, "there is no instruction in %q", text)
	return found[1]
}

func (f *follower) fingerprint() string {
	var text strings.Builder
	for _, s := range f.progress().all() {
		fmt.Fprint(&text, s.state(), len(s.finished), s.hasUnsent())
	}
	return fmt.Sprint(text.String(), len(f.pending()), len(f.stranded), len(f.undoings))
}

func (f *follower) obey(next string) protocol.Answer {
	for _, instruction := range instructions {
		if said := instruction.form.FindStringSubmatch(next); said != nil {
			return instruction.do(f, said)
		}
	}
	return f.getSelection()
}

// call calls one of the named tools, with harmless arguments unless the instruction gives some.
func (f *follower) call(tools, exactly, about string) protocol.Answer {
	names := toolName.FindAllString(tools, -1)
	if names == nil && tools == "abandon_playbook" {
		return f.abandon()
	}
	f.Require("NoDeadEnd", names != nil, "%s is no tool of the station", tools)
	args := arguments{ID: ids[0], View: fullView, Zone: zones[0], Amount: new(0), Slot: fmt.Sprint("slot", f.tags)}
	f.Must(json.Unmarshal([]byte(cmp.Or(exactly, "{}")), &args))
	for _, variable := range subject.FindAllStringSubmatch(about, -1) {
		f.Must(json.Unmarshal(fmt.Appendf(nil, `{%q: %q}`, variable[1], variable[2]), &args))
	}
	return f.callSkill(f.skill(names[f.choice%len(names)]), args)
}

// fixOrRemove removes the line that it is told to, unless the blocker says that another task has too many lines.
func (f *follower) fixOrRemove(said []string) protocol.Answer {
	surplus := harness.Find(f.pending(), func(l *line) bool { return l.inJourney() && !l.begun() && len(f.linesAt(l.place)) > 1 })
	isAmbiguous := func(blocker protocol.BlockerView) bool { return blocker.Code == "BindingAmbiguous" }
	if surplus != nil && f.answer.Selection != nil && slices.ContainsFunc(f.answer.Selection.Blockers, isAmbiguous) {
		return f.remove(surplus)
	}
	return f.remove(f.lineNamed(said[1]))
}

// removeOrRetry retries an errored line. If that has not helped, it removes the line.
func (f *follower) removeOrRetry(said []string) protocol.Answer {
	if l := f.lineNamed(said[1]); f.answer.Refusal != nil && !l.begun() {
		return f.remove(l)
	}
	return f.retry(said)
}

func (f *follower) retry([]string) protocol.Answer {
	return f.submit(f.getSelection().Selection.Digest, true)
}

func (f *follower) lineNamed(id string) *line {
	l := harness.Find(f.lines, func(l *line) bool { return l.id == id })
	f.Require("NoDeadEnd", l != nil, "the selection has no line %s", id)
	return l
}

func (f *follower) askAnAdmin([]string) protocol.Answer {
	for f.settleOne(sent) {
		f.Reached["a follower waits for an admin"]++
	}
	return f.getSelection()
}

// changeTheSelection removes a line that a submit guard refuses. The guard's message would say which.
func (f *follower) changeTheSelection([]string) protocol.Answer {
	if l := harness.Find(f.pending(), func(l *line) bool { return *l.Amount == refusedAtSubmit }); l != nil {
		return f.remove(l)
	}
	return f.getSelection()
}

// readAgain repeats the named reads, with the arguments that their steps show.
func (f *follower) readAgain(said []string) protocol.Answer {
	f.Reached["a follower reads again"]++
	for _, step := range f.getSelection().Journey.Steps {
		if step.State == protocol.StepDone && f.journey != nil && strings.Contains(said[1], step.Methods[0].Tool) {
			exactly, _ := json.Marshal(step.Methods[0].Args)
			f.call(step.Methods[0].Tool, string(exactly), fmt.Sprint(step.Subject))
		}
	}
	return f.getSelection()
}

// heedTheRefusal gets the read, the change or the admin that the refusal asks for. Otherwise the agent can only ask again what to do.
func (f *follower) heedTheRefusal([]string) protocol.Answer {
	switch codeOf(f.answer) {
	case "DependencyMissing":
		f.call(f.reads[0].name, "", "")
	case "GuardFailed":
		return f.changeTheSelection(nil)
	case "OutcomeUnknown":
		return f.askAnAdmin(nil)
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
