package plan

import (
	"maps"
	"slices"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/expression"
)

// KindArgument is the argument that selects the kind of line, for a write that has several kinds.
const KindArgument = "kind"

// Skill is one tool in the agent's list.
type Skill struct {
	Name, Tool string
	// Spec is the resource's spec as it was written.
	Spec      *v1alpha1.SkillSpec
	Cognitive v1alpha1.Cognitive
	// Withdrawn is true if the skill is suspended.
	Withdrawn bool
	Profiles  Audience
	// Input is nil if the skill has no schema of its own. See Passthrough.
	Input *inputschema.Schema
	// Extra is the schema of the arguments in extraInput, or nil. ExtraNames lists them.
	Extra      *inputschema.Schema
	ExtraNames []string
	// Borrows is set if the skill has no schema of its own and no Passthrough, but reads arguments.
	Borrows   *BorrowedInput
	DependsOn []*Skill
	// Lookups, Definitions and Guards include those of the skill's rule sets.
	Lookups     []*Lookup
	Definitions Definitions
	Guards      []Guard
	// Confirm is nil if the station's setting applies.
	Confirm *Confirm
	Redact  []Redaction
	// ReadWhen is nil if it is not set. Otherwise AsRead is the read that the skill acts as when it is true.
	ReadWhen *expression.Expression
	AsRead   *Skill
	// Write is set only in an AsRead, and is the skill that it belongs to.
	Write *Skill
	// Approval is nil if no line needs approval.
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
	// Playbooks lists the playbooks that have a task for this skill at any depth, sorted by name.
	Playbooks []*Playbook
	// ExclusiveTo lists the playbooks that have this skill in exclusiveSkills, sorted by name.
	ExclusiveTo []*Playbook
	// IsDependency is true if another skill's dependsOn names this one, so a room must record its use.
	IsDependency bool
	// AnswerIsRead is true if some expression may read $read[this skill], so a room must keep its answer.
	AnswerIsRead bool
	// KeepsHistory is true if some expression reads $history[this skill].
	KeepsHistory bool
	// ReadsRoom is true if one of its expressions reads something that only a room has.
	ReadsRoom bool
	// IsStep is true if some playbook has this skill in a read step, so a room must keep its reads.
	// StepAnswerIsRead is true if an expression reads the answer of such a step, so a room must keep that too.
	IsStep, StepAnswerIsRead bool
}

// IsWrite reports whether the skill makes lines.
func (s *Skill) IsWrite() bool { return len(s.Kinds) > 0 }

// ShowsOffers reports whether calling the skill shows offers instead of adding a line.
func (s *Skill) ShowsOffers() bool { return s.IsWrite() && s.Kinds[0].Offers != nil }

// TakesKind reports whether the agent must say which kind of line it wants.
func (s *Skill) TakesKind() bool { return len(s.Kinds) > 1 && !s.ShowsOffers() }

// AddedArguments names the arguments that Convoy adds to the skill's schema.
func (s *Skill) AddedArguments() []string {
	if s.TakesKind() {
		return append(slices.Clip(s.ExtraNames), KindArgument)
	}
	return s.ExtraNames
}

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

// Passthrough returns the call that receives the agent's arguments unchanged, or nil. A skill with no input schema
// uses the schema of that call's tool.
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

// MainCalls lists the calls that do the skill's work: its invoke, and its submit calls apart from those that only notify.
func (s *Skill) MainCalls() (calls []*Call) {
	if s.Invoke != nil {
		calls = append(calls, s.Invoke)
	}
	for _, call := range s.Submit {
		if !call.Notify {
			calls = append(calls, &call.Call)
		}
	}
	return calls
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
		if call.Undo != nil && call.Undo.Tool != "" {
			calls = append(calls, &call.Undo.Call)
		}
	}
	return calls
}

// BorrowedInput describes the arguments of a skill that takes them from the schema of its first call's tool.
type BorrowedInput struct {
	From *Call
	// Sent names the arguments that its calls read, which that schema must declare. Read includes those that only its
	// rules read. Both contain "" if an expression reads the arguments as a whole.
	Sent, Read []string
}

// Missing returns an argument that the calls read and that the schema does not declare, if there is one.
func (b *BorrowedInput) Missing(schema *inputschema.Schema) (name string, found bool) {
	if i := slices.IndexFunc(b.Sent, func(name string) bool { return !schema.Declares(name) }); i >= 0 {
		return b.Sent[i], true
	}
	return "", false
}

// Schema returns the skill's schema, given that of the tool. If an argument is Missing, it accepts anything.
func (b *BorrowedInput) Schema(ofTool *inputschema.Schema) *inputschema.Schema {
	switch _, isMissing := b.Missing(ofTool); {
	case isMissing:
		return inputschema.Any
	case slices.Contains(b.Read, ""):
		return ofTool
	default:
		return ofTool.Only(b.Read)
	}
}

// Confirm says who must agree to a skill's lines.
type Confirm struct {
	ByPerson bool
	// When and Text are nil if they are not set.
	When *expression.Expression
	Text *expression.Text
}

// Reads lists what the confirmation's expressions read. The confirmation may be nil.
func (c *Confirm) Reads() []expression.Read {
	if c == nil {
		return nil
	}
	return slices.Concat(c.When.Reads(), c.Text.Reads())
}

// Redaction is one entry of a skill's redact.
type Redaction struct {
	// Paths apply to answers, and ArgumentPaths, which have lost their prefix, to the agent's arguments.
	Paths, ArgumentPaths []string
	// When is nil if the paths apply to every answer.
	When *expression.Expression
}

// Call is a call of a tool server's tool.
type Call struct {
	// Upstream is always set.
	Upstream, Tool string
	// Args is nil if args is not set, and empty if it is set to {}.
	Args expression.Fields
	// Withheld lists the arguments of the skill's extraInput that Args does not name. The call does not get them.
	Withheld []string
}

// Without returns the agent's arguments, or a line's data, without those that the call does not get.
func (c *Call) Without(args map[string]any) map[string]any { return Omit(args, c.Withheld) }

// Omit returns an object without the named fields. It does not change the object.
func Omit(object map[string]any, names []string) map[string]any {
	if len(names) > 0 {
		object = maps.Clone(object)
		maps.DeleteFunc(object, func(name string, _ any) bool { return slices.Contains(names, name) })
	}
	return object
}

// Lookup is a read that the gateway makes for a skill's guards.
type Lookup struct {
	Call
	Name string
	// ForEach is nil for a single call.
	ForEach *expression.Template
	// Lock is true if a write whose guards read the lookup blocks other such writes until it has ended.
	Lock bool
}

// Approval says which lines must be approved by a second caller.
type Approval struct {
	// When is nil if every line needs approval.
	When         *expression.Expression
	Profiles     Audience
	ExpiresAfter time.Duration
}

// Limit is a rate limit on the lines that are sent in a sliding window.
type Limit struct {
	Max int
	Per time.Duration
	// Key is nil if all lines share one counter. KeyText is its source text, which identifies the counter, so that an
	// edit of Max or Per keeps the count.
	Key     *expression.Template
	KeyText string
}

// Fact is a value that a room remembers.
type Fact struct {
	Name  string
	Value *expression.Template
	Once  bool
	// WhenSent is true if the fact is stored once a line is sent, and false if it is stored after the invoke.
	WhenSent bool
}

// Kind is a kind of line. Fields that are not set are nil.
type Kind struct {
	Name   string
	Label  *expression.Template
	Offers *expression.Template
	Item   expression.Fields
	Key    *expression.Template
	// Withheld lists the arguments of the skill's extraInput that Item does not name.
	Withheld []string
	// ItemReadsValues is true if Item reads $values, so that all of it is built again whenever they are worked out.
	ItemReadsValues bool
	Reads           LineReads
}

// SubmitCall is one of the calls that send a line.
type SubmitCall struct {
	Call
	Name   string
	Keep   expression.Fields
	Notify bool
	// Kinds is empty if the call is made for every line.
	Kinds []string
	// GroupBy is nil if each line makes its own call.
	GroupBy    *expression.Template
	Idempotent bool
	// FailedWhen comes from the call or from its upstream, and may be nil. It is true if an answer proves that the
	// call had no effect.
	FailedWhen *expression.Expression
	// Reads lists the $submitted[task.call] in Args and GroupBy.
	Reads []Source
	// Undo is nil if the call cannot be undone.
	Undo *Undo
}

// Undo is the call that reverses a submit call. Its Tool is empty if there is nothing to undo.
type Undo struct {
	Call
	// When is nil if the undo is always needed.
	When *expression.Expression
}

// Sends reports whether the call is made for a line of this kind.
func (c *SubmitCall) Sends(kind string) bool {
	return len(c.Kinds) == 0 || slices.Contains(c.Kinds, kind)
}

// Source names a task's call, whose kept outputs other calls may read.
type Source struct{ Task, Call string }

// String returns the name between the brackets of $submitted[...].
func (s Source) String() string { return s.Task + "." + s.Call }

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}
