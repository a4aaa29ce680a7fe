package plan

import (
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/expression"
)

// KindArgument tells a write with several kinds which one is wanted.
const KindArgument = "kind"

// Skill is one tool in the agent's list.
type Skill struct {
	Name, Tool string
	// Spec is as it was written.
	Spec      *v1alpha1.SkillSpec
	Cognitive v1alpha1.Cognitive
	// Withdrawn is true of a suspended skill.
	Withdrawn bool
	Profiles  Audience
	// Input is nil if the skill has no schema of its own. See Passthrough.
	Input     *inputschema.Schema
	DependsOn []*Skill
	Lookups   []*Lookup
	Guards    []Guard
	// Approval is nil if no line needs one.
	Approval *Approval
	Limits   []Limit
	Invoke   *Call
	Remember []Fact
	// Defaults holds the params that have a default, as data.
	Defaults  map[string]any
	Kinds     []*Kind
	Immediate bool
	Submit    []*SubmitCall

	AutoTrigger *Playbook
	// Playbooks are those with a task for this skill, in the order of their names.
	Playbooks []*Playbook
	// ExclusiveTo are those that list it in exclusiveSkills, in the order of their names.
	ExclusiveTo []*Playbook
	// IsDependency is true if some skill's dependsOn names it, so a room must note its use.
	IsDependency bool
	// AnswerIsRead is true if some expression may read $read[this skill], so a room must keep its answer.
	AnswerIsRead bool
}

// IsWrite reports whether the skill makes lines.
func (s *Skill) IsWrite() bool { return len(s.Kinds) > 0 }

// ShowsOffers reports whether calling the skill shows cards instead of adding a line.
func (s *Skill) ShowsOffers() bool { return s.IsWrite() && s.Kinds[0].Offers != nil }

// TakesKind reports whether the agent must say which kind of line it wants.
func (s *Skill) TakesKind() bool { return len(s.Kinds) > 1 && !s.ShowsOffers() }

// Kind returns the skill's kind of that name, or nil.
func (s *Skill) Kind(name string) *Kind {
	return find(s.Kinds, func(kind *Kind) bool { return kind.Name == name })
}

// KindNames lists the names of the skill's kinds.
func (s *Skill) KindNames() []string {
	names := make([]string, len(s.Kinds))
	for i, kind := range s.Kinds {
		names[i] = kind.Name
	}
	return names
}

// Call returns the skill's submit call of that name, or nil.
func (s *Skill) Call(name string) *SubmitCall {
	return find(s.Submit, func(call *SubmitCall) bool { return call.Name == name })
}

// Passthrough returns the call that gets the agent's arguments unchanged, or nil. Its tool's schema
// serves a skill that has none.
func (s *Skill) Passthrough() *Call {
	switch {
	case s.Invoke != nil && s.Invoke.Args == nil:
		return s.Invoke
	case len(s.Submit) == 0 || s.Submit[0].Args != nil || s.ShowsOffers():
		return nil
	case slices.ContainsFunc(s.Kinds, func(kind *Kind) bool { return kind.Item != nil }):
		return nil
	default:
		return &s.Submit[0].Call
	}
}

// Calls lists every call of a tool server that the skill can make.
func (s *Skill) Calls() []*Call {
	var calls []*Call
	for _, lookup := range s.Lookups {
		calls = append(calls, &lookup.Call)
	}
	if s.Invoke != nil {
		calls = append(calls, s.Invoke)
	}
	for _, call := range s.Submit {
		calls = append(calls, &call.Call)
	}
	return calls
}

// Call is a call of a tool server's tool.
type Call struct {
	// Upstream is always set.
	Upstream, Tool string
	// Args is nil if args was left out, and empty if it was written so.
	Args expression.Fields
}

// Lookup is a read that the gateway makes for a skill's guards.
type Lookup struct {
	Call
	Name string
	// ForEach is nil for a single call.
	ForEach *expression.Template
	// Lock is true if a write whose guards read the lookup excludes other such writes until it has ended.
	Lock bool
}

// Approval says which lines wait for a second caller.
type Approval struct {
	// When is nil if they all do.
	When         *expression.Expression
	Profiles     Audience
	ExpiresAfter time.Duration
}

// Limit bounds the lines that go out in a sliding window.
type Limit struct {
	Max int
	Per time.Duration
	// Key is nil for one count. KeyText is as it was written, so a count outlasts an edit of Max or Per.
	Key     *expression.Template
	KeyText string
}

// Fact is something that a room remembers.
type Fact struct {
	Name  string
	Value *expression.Template
	Once  bool
}

// Kind is a kind of line. Whatever was left out is nil.
type Kind struct {
	Name   string
	Label  *expression.Template
	Offers *expression.Template
	Item   expression.Fields
}

// SubmitCall is one of the calls that send a line.
type SubmitCall struct {
	Call
	Name   string
	Keep   expression.Fields
	Notify bool
	// Kinds is empty if the call is made for every line.
	Kinds []string
	// GroupBy is nil for one call a line.
	GroupBy    *expression.Template
	Idempotent bool
	// FailedWhen is the call's own or its upstream's, or nil. It is true of an answer that proves that the call had no effect.
	FailedWhen *expression.Expression
	// Reads lists the $submitted[task.call] in Args and GroupBy.
	Reads []Source
}

// Sends reports whether the call is made for a line of this kind.
func (c *SubmitCall) Sends(kind string) bool {
	return len(c.Kinds) == 0 || slices.Contains(c.Kinds, kind)
}

// Source names a call of a task, whose kept outputs others may read.
type Source struct{ Task, Call string }

// String returns the name between the brackets of $submitted[...].
func (s Source) String() string { return s.Task + "." + s.Call }

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}
