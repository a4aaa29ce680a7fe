package compiler

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/internal/spelling"
)

func alikeGoals(s *station) {
	candidates := make([]similarity.Candidate, len(s.playbooks))
	for i, p := range s.playbooks {
		candidates[i] = p.Candidate()
	}
	for _, pair := range similarity.Alike(candidates) {
		s.playbookByName[pair[1]].at.field("goal").warn(AlikeGoals,
			"the ranker cannot distinguish %q from %q, so it could only suggest both: describe the difference in this playbook's goal, intent and examples", pair[1], pair[0])
	}
}

func startOnly(p *playbook) {
	if a := p.spec.Activation; !p.triggered && len(p.runBy) == 0 && len(a.Events) == 0 && a.When == "" && a.Intent == "" {
		p.at.field("activation").warn(StartOnly,
			"only start_playbook opens %q, so an agent can make its writes without opening it: give it an intent, a when or an event, or name it in a skill's autoTrigger", p.Name)
	}
}

// triggerShadowed warns about a write that would open another playbook. It also sets ShadowsTrigger, which stops
// the model from opening this playbook.
func triggerShadowed(p *playbook) {
	var warned []*skill
	for use := range p.skillUses() {
		k := use.method.skill
		if k == nil || !k.IsWrite() {
			continue
		}
		other, how := k.trigger, "autoTrigger"
		if other == nil || p.includes(other) {
			other, how = find(k.opensByWhen, func(other *playbook) bool { return !p.includes(other) }), "when"
		}
		if other != nil && !slices.Contains(warned, k) {
			warned, p.ShadowsTrigger = append(warned, k), true
			use.at.warn(TriggerShadowed,
				"%q would open %q by %s, but inside %q that playbook's rules do not apply: repeat them here, or move them to the skill", k.Name, other.Name, how, p.Name)
		}
	}
}

// orderAvoidable warns about an order that an agent can bypass. It applies to playbooks that the agent's own calls
// or requests open. The model might not open a playbook that has only an intent, and never does in observe mode.
func orderAvoidable(p *playbook) {
	if a := p.spec.Activation; !p.triggered && (a.Intent == "" || len(a.Events) > 0) {
		return
	}
	for _, t := range p.tasks {
		w := find(t.waits, func(w *wait) bool { return w.cause&(byAfter|byBinding|byValue) != 0 })
		if w == nil || t.IsRead {
			continue
		}
		if unrestricted := t.findSkill(func(k *skill) bool { return k.trigger != p && !k.exclusive }); unrestricted != nil {
			w.at.warn(OrderAvoidable,
				"%q waits for %q, but its skill %q can be called outside the playbook: give it autoTrigger: %s, or list it in exclusiveSkills", t.Name, w.target.Name, unrestricted.Name, p.Name)
		}
	}
}

func immediateUnordered(p *playbook) {
	if p.looped {
		return
	}
	for _, t := range p.tasks {
		if t.findSkill((*skill).isImmediate) == nil || t.IsExit() {
			continue
		}
		unordered := find(p.tasks, func(other *task) bool {
			return other != t && other.Required && !p.order.reaches(t.index, other.index) && !p.order.reaches(other.index, t.index)
		})
		if unordered != nil {
			t.at.warn(ImmediateUnordered,
				"%q is immediate, so it can be sent without the required task %q: order them with after, or remove immediate from its skill", t.Name, unordered.Name)
		}
	}
}

// noWayOut warns about a journey that can get stuck: once a write is sent the caller may not leave, and the read
// that has to follow it may never give the answer that the step needs.
func noWayOut(p *playbook) {
	if len(p.Abandon) > 0 || p.HasExit() {
		return
	}
	for _, read := range p.AllTasks {
		if !read.IsRead || !read.Required || !slices.ContainsFunc(p.AllTasks, func(t *plan.Task) bool { return isWriteStep(t) && read.Follows(t) }) {
			continue
		}
		if write := find(p.AllTasks, func(t *plan.Task) bool { return isWriteStep(t) && !t.Follows(read) && !canUndoOnLeave(t) }); write != nil {
			p.locate(read).warn(NoWayOut, "once %q is sent, the caller cannot leave, so the journey is stuck if the required read %q is never done: "+
				"add a task with exit: true, set abandon.profiles, or set undoOn: [leave] and give every call an undo", write.Path, read.Path)
			return
		}
	}
}

func isWriteStep(t *plan.Task) bool { return t.IsStep() && t.Methods[0].Skill.IsWrite() }

func canUndoOnLeave(t *plan.Task) bool {
	return t.Scope.Undoes(v1alpha1.UndoOnLeave) && !slices.ContainsFunc(t.Methods, func(m *plan.Method) bool {
		return slices.ContainsFunc(m.Skill.Submit, func(call *plan.SubmitCall) bool {
			return call.Undo == nil && !call.Notify && slices.ContainsFunc(m.Kinds, call.Sends)
		})
	})
}

// serialLookup warns about a lock that all calls of a write share, whatever their arguments. If the lookup depends
// on the room or the caller, that may be intended, and lock: true silences the warning.
func serialLookup(k *skill) {
	if !k.IsWrite() {
		return
	}
	guarded := k.readByGuards()
	for i, lookup := range k.Definitions {
		if lookup.Lookup == nil || !lookup.Lookup.Lock || !lookup.IsReadBy(guarded) {
			continue
		}
		reads, written := k.Definitions[:i].Through(lookup.Reads()), k.definitions[expression.Lookup][lookup.Name]
		switch at := written.at; {
		case expression.Uses(reads, expression.Args, expression.Item):
		case !expression.Uses(reads, expression.Memory, expression.LastRead, expression.Caller, expression.History, expression.Said, expression.Selection):
			at.warn(SerialLookup, "no argument of the call affects the lookup %q, so all calls of %q wait for each other, in every room: "+
				"pass it an argument, or set lock: false if no write changes its response", lookup.Name, k.Name)
		case written.lookup.Lock == nil:
			at.warn(SerialLookup, "no argument of the call affects the lookup %q, so calls of %q wait for each other in all rooms that pass it the same values: "+
				"set lock: true if that is intended, or lock: false if no write changes its response", lookup.Name, k.Name)
		}
	}
}

// readByGuards lists what the skill's guards read, directly or through its lookups.
func (k *skill) readByGuards() []expression.Read {
	var reads []expression.Read
	for _, guard := range slices.Concat(k.Guards, k.taskGuards) {
		reads = append(reads, guard.OfSkill(guard.Reads)...)
	}
	return k.Definitions.Through(reads)
}

// groupDropsLines warns about a grouped call that sends only the first line's data, but marks all its lines as
// sent, and about an undo that would reverse only that line.
func groupDropsLines(k *skill) {
	for i, call := range k.Submit {
		if call.GroupBy == nil {
			continue
		}
		readsOneLine := func(reads []expression.Read) bool {
			return !expression.Uses(reads, expression.Items, expression.Selection) && slices.ContainsFunc(reads, func(read expression.Read) bool {
				return slices.Contains(variables{expression.Item, expression.Args}, read.Variable) && !isPartOf(read, call.GroupBy.Reads())
			})
		}
		if undo := call.Undo; readsOneLine(undo.Reads()) || undo != nil && undo.Tool != "" && undo.Args == nil && call.Args != nil {
			k.at.entry("submit", i).field("undo").warn(GroupDropsLines,
				"the call %q is made once for a group, and so is its undo, which cannot be sent if it differs from line to line: give it args that read $items or $kept", call.Name)
		}
		if readsOneLine(call.Args.Reads()) {
			k.at.entry("submit", i).field("args").warn(GroupDropsLines,
				"the call %q is made once for a group, and $item and $args are only those of its first line, so the other lines' data is never sent: "+
					"read $items, or $items[0] for a value that the lines share", call.Name)
		}
	}
}

// isPartOf reports whether one of the other reads has a path that is a prefix of read's path.
func isPartOf(read expression.Read, others []expression.Read) bool {
	return slices.ContainsFunc(others, func(other expression.Read) bool {
		return other.Variable == read.Variable && len(other.Path) <= len(read.Path) && slices.Equal(other.Path, read.Path[:len(other.Path)])
	})
}

// readArgument warns about a misspelled argument. Such an argument is always missing, so a call would be sent
// without it, and a guard that uses ?? would always take its default.
func (c exprContext) readArgument(at location, name string) {
	skills := []*skill{c.skill}
	if c.task != nil {
		skills = nil
		for _, m := range c.methods() {
			skills = append(skills, m.skill)
		}
	}
	var declared []string
	for _, k := range skills {
		if k == nil || k.Input == nil || name == plan.KindArgument {
			return
		}
		declared = slices.Concat(declared, k.Input.Names(), k.ExtraNames)
	}
	if slices.Contains(declared, name) {
		return
	}
	if intended := spelling.Closest(name, slices.Values(declared)); intended != "" {
		at.warn(ArgumentMisspelt, "the skill's input has no argument %q, so an agent would never send it: write %q, or add it to the input", name, intended)
	}
}
