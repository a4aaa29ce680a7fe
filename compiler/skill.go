package compiler

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// skill is a plan.Skill under construction.
type skill struct {
	*plan.Skill
	station *station
	spec    *v1alpha1.SkillSpec
	at      location
	// index is the skill's node in station.dependencies.
	index int
	// incomplete is true if an error makes the skill's kinds, calls or params unreliable. References to the skill are
	// then not checked.
	incomplete bool

	// definitions holds the lookups and the values by variable and name, with those of the skill's rule sets.
	// definitionsIncomplete is true if an error hides some of them.
	definitions           map[expression.Variable]map[string]*definition
	definitionsIncomplete bool
	// selectionGuards lists the guards that read $selection.
	selectionGuards []location
	// calls maps each name to its index in the spec.
	calls  map[string]int
	params map[string]bool
	// outputs holds the names that each submit call keeps.
	outputs []map[string]bool
	// invokeArgs lists what invoke.args reads.
	invokeArgs []expression.Read
	// submitted lists each $submitted[...] in the skill's calls.
	submitted []submittedRead

	// staged is a write whose lines wait for submit: this skill, or one that this read depends on.
	staged *skill

	// steps lists the methods that use the skill, in any playbook.
	steps []*method
	// taskGuards are the guards of every task that uses the skill.
	taskGuards []plan.Guard

	trigger *playbook
	// bound holds the params that some task binds.
	bound     map[string]bool
	exclusive bool
	// opensByWhen lists the playbooks that a write of this skill opens if their when is true.
	opensByWhen []*playbook
}

func (k *skill) isRead() bool { return !k.incomplete && !k.IsWrite() }

// isStaged reports whether the skill's lines wait for submit.
func (k *skill) isStaged() bool { return !k.incomplete && k.IsWrite() && !k.Immediate }

func (k *skill) isImmediate() bool { return !k.incomplete && k.IsWrite() && k.Immediate }

func (k *skill) hasOffers() bool {
	return slices.ContainsFunc(k.spec.Kinds, func(kind v1alpha1.Kind) bool { return kind.Offers != nil })
}

func (s *station) declareSkill(at location, spec *v1alpha1.SkillSpec) {
	k := &skill{
		Skill: &plan.Skill{
			Name: at.name, Spec: spec, Tool: cmp.Or(spec.ToolName, DefaultToolName(at.name)), Cognitive: spec.Cognitive,
			Withdrawn: spec.Suspend, Immediate: spec.Immediate, Defaults: map[string]any{},
		},
		station: s, spec: spec, at: at, index: len(s.skills),
		calls: map[string]int{}, params: map[string]bool{}, bound: map[string]bool{},
	}
	s.skills, s.skillByName[k.Name] = append(s.skills, k), k
	k.ExtraNames = slices.Sorted(maps.Keys(spec.ExtraInput))
	for _, fact := range spec.Remember {
		s.facts[fact.Name] = true
	}
	k.outputs = make([]map[string]bool, len(spec.Submit))
	for i, call := range slices.Backward(spec.Submit) {
		k.calls[call.Name], k.outputs[i] = i, outputsOf(call.Keep)
	}
	for _, param := range spec.Params {
		k.params[param.Name] = true
	}
	s.registerTool(k)
	s.registerKinds(k)

	kindsMissing := at.hasSchemaErrorIn("kinds") || !k.IsWrite() && (len(spec.Submit) > 0 || spec.Immediate)
	s.kindsIncomplete = s.kindsIncomplete || kindsMissing
	k.incomplete = kindsMissing || len(k.calls) < len(spec.Submit) || at.hasSchemaErrorIn("submit", "params", "immediate")
}

// outputsOf returns the names of the outputs that a call keeps. A dotted key builds an object, so only its first
// segment is an output name.
func outputsOf(keep v1alpha1.Values) map[string]bool {
	outputs := make(map[string]bool, len(keep))
	for key := range keep {
		output, _, _ := strings.Cut(key, ".")
		outputs[output] = true
	}
	return outputs
}

var toolNameReplacer = strings.NewReplacer("-", "_", ".", "_")

// DefaultToolName returns the tool name of a Skill that does not set toolName.
func DefaultToolName(skill string) string { return toolNameReplacer.Replace(skill) }

func (s *station) registerTool(k *skill) {
	switch other := s.skillByTool[k.Tool]; {
	case slices.Contains(plan.OwnTools, k.Tool):
		k.at.field("toolName").refuse(DuplicateName, ScopeObject,
			"%s is one of Convoy's built-in tools, so an agent could never call this skill: set a different toolName", k.Tool)
	case other != nil:
		k.at.field("toolName").refuse(DuplicateName, ScopeStation,
			"%s is already the tool name of the skill %q, so an agent could call only one of the two skills: set a different toolName", k.Tool, other.Name)
	default:
		s.skillByTool[k.Tool] = k
	}
}

func (s *station) registerKinds(k *skill) {
	for i, kind := range k.spec.Kinds {
		k.Kinds = append(k.Kinds, &plan.Kind{Name: kind.Name})
		if other := s.skillByKind[kind.Name]; other != nil && other != k {
			k.at.entry("kinds", i).field("name").refuse(DuplicateName, ScopeStation,
				"the kind %q already belongs to the skill %q, so a when or a part could not tell their lines apart: rename one", kind.Name, other.Name)
			continue
		}
		s.skillByKind[kind.Name] = k
	}
}

func (s *station) resolveSkill(k *skill) {
	checkListLength(k.at.field("cognitive"), "examples", len(k.spec.Cognitive.Examples), maxExamples)
	k.Profiles = s.resolveProfiles(k.at, k.spec.Profiles)
	k.resolveInput()
	k.resolveTrigger()
	k.resolveExtraInput()
	k.resolveRules()
	k.resolveRedact()

	if k.spec.Invoke != nil {
		invoke := k.exprContext(invokeVariables).call(k.at.field("invoke"), k.spec.Invoke)
		k.Invoke, k.invokeArgs = &invoke, invoke.Args.Reads()
	}
	for i := range k.spec.Remember {
		k.Remember = append(k.Remember, k.resolveFact(i))
	}
	k.ReadWhen = k.exprContext(variables{expression.Args}).optionalCondition(k.at.field("readWhen"), k.spec.ReadWhen)
	if spec, at, c := k.spec.Confirm, k.at.field("confirm"), k.exprContext(guardVariables.and(expression.Item)); spec != nil {
		by := cmp.Or(spec.By, v1alpha1.ConfirmationPerson)
		if by == v1alpha1.ConfirmByStation {
			by = s.spec.Selection.Confirmation
		}
		k.Confirm = &plan.Confirm{
			ByPerson: by == v1alpha1.ConfirmationPerson, When: c.optionalCondition(at.field("when"), spec.When), Text: c.text(at.field("text"), spec.Text),
		}
	}
	for i, param := range k.spec.Params {
		if param.Default != nil {
			k.Defaults[param.Name] = decodeValue(k.at.entry("params", i).field("default"), param.Default)
		}
	}
	k.resolveKinds()
	k.resolveApprovalAndLimits()
	for i := range k.spec.Submit {
		k.Submit = append(k.Submit, k.resolveSubmitCall(i))
	}
	k.shareRedact()
}

func (k *skill) resolveFact(i int) plan.Fact {
	spec, at, c := &k.spec.Remember[i], k.at.entry("remember", i).field("value"), k.exprContext(lookupVariables)
	hasInvoke := k.spec.Invoke != nil || !k.IsWrite() || k.at.hasSchemaErrorIn("invoke")
	if hasInvoke {
		c = c.with(expression.Response, expression.Headers)
	}
	if c.callsBefore = len(k.spec.Submit); k.IsWrite() {
		c = c.with(expression.Item, expression.Kept)
	}
	fact := plan.Fact{Name: spec.Name, Value: c.template(at, &spec.Value), Once: spec.Once}
	fact.WhenSent = !hasInvoke || expression.Uses(fact.Value.Reads(), expression.Item, expression.Kept)
	if fact.WhenSent && expression.Uses(fact.Value.Reads(), expression.Response, expression.Headers) {
		at.refuse(ExpressionInvalid, ScopeObject, "a fact that reads $kept or $item is stored once the line is sent, when the $response of invoke is gone: read its fields from $item")
	}
	return fact
}

func (k *skill) resolveRedact() {
	for i, spec := range k.spec.Redact {
		at := k.at.entry("redact", i)
		rule := plan.Redaction{When: k.exprContext(variables{expression.Response}).optionalCondition(at.field("when"), spec.When)}
		for j, path := range spec.Paths {
			if slices.Contains(strings.Split(path, "."), "") || strings.HasPrefix(path, "$") || strings.ContainsAny(path, "[]") || strings.TrimSpace(path) != path {
				at.entry("paths", j).refuse(Invalid, ScopeObject, "%q is not a path, so it would hide nothing: join keys, positions and * with dots, as in items.*.password or args.pin", path)
			} else if argument, isArgument := strings.CutPrefix(path, "args."); isArgument {
				rule.ArgumentPaths = append(rule.ArgumentPaths, argument)
			} else {
				rule.Paths = append(rule.Paths, path)
			}
		}
		k.Redact, k.station.plan.Redacts = append(k.Redact, rule), true
		k.station.plan.RedactsArguments = k.station.plan.RedactsArguments || len(rule.ArgumentPaths) > 0
	}
}

// shareRedact must run after the skill's calls are resolved.
func (k *skill) shareRedact() {
	result := k.station.plan
	if len(k.Redact) == 0 {
		return
	}
	if result.RedactByTool == nil {
		result.RedactByTool = map[string][]plan.Redaction{}
	}
	for _, call := range k.Calls() {
		result.RedactByTool[call.Tool] = append(result.RedactByTool[call.Tool], k.Redact...)
	}
}

func (k *skill) resolveTrigger() {
	s, name := k.station, k.spec.AutoTrigger
	if name == "" {
		return
	}
	if k.trigger = s.playbookByName[name]; k.trigger == nil {
		k.at.field("autoTrigger").refuse(UnknownPlaybook, ScopeDeferred, "the station has no playbook %q, so the skill could not open it: %s",
			name, withSuggestion(closestName(s.findings, name, s.playbookByName), "add a Playbook of that name"))
		return
	}
	if k.trigger.excluded {
		k.trigger = nil
		return
	}
	k.AutoTrigger, k.trigger.triggered = k.trigger.Playbook, true
}

func (k *skill) resolveKinds() {
	item := k.exprContext(lookupVariables)
	if k.spec.Invoke != nil || k.at.hasSchemaErrorIn("invoke") {
		item = item.with(expression.Response)
	}
	key, label := k.exprContext(variables{expression.Args}), k.exprContext(lineVariables)
	if k.hasOffers() { // An offer gets its label before any value is worked out for it.
		key, label = key.with(expression.Item), k.exprContext(offerLabelVariables)
	}
	for i, spec := range k.spec.Kinds {
		at, kind := k.at.entry("kinds", i), k.Kinds[i]
		if spec.Label != "" {
			kind.Label = label.compile(at.field("label"), spec.Label)
		}
		kind.Offers = k.exprContext(offersVariables).list(at.field("offers"), spec.Offers)
		kind.Item = item.fields(at.field("item"), spec.Item)
		kind.Key = key.template(at.field("key"), spec.Key)
	}
}

func (k *skill) resolveSubmitCall(i int) *plan.SubmitCall {
	at, spec, c := k.at.entry("submit", i), &k.spec.Submit[i], k.exprContext(submitVariables)
	c.callsBefore = i
	earlier := len(k.submitted)
	call := &plan.SubmitCall{
		Name: spec.Name, Notify: spec.Mode == v1alpha1.ModeNotify, Kinds: spec.Kinds, Idempotent: spec.Idempotent,
		GroupBy: c.template(at.field("groupBy"), spec.GroupBy),
		Call:    c.with(expression.Items).call(at, &spec.ToolCall),
		Keep:    c.with(expression.Items, expression.Response, expression.Headers).fields(at.field("keep"), spec.Keep),
	}
	failedWhen := k.station.exprContext(failedWhenVariables).optionalCondition(at.field("failedWhen"), spec.FailedWhen)
	call.FailedWhen = cmp.Or(failedWhen, k.station.plan.FailedWhen[call.Upstream])
	call.Undo = k.resolveUndo(i, call)
	listed := map[plan.Source]bool{}
	for _, read := range k.submitted[earlier:] {
		if !listed[read.source] {
			listed[read.source], call.Reads = true, append(call.Reads, read.source)
		}
	}

	for j, kind := range spec.Kinds {
		if k.IsWrite() && k.Kind(kind) == nil && !k.at.hasSchemaErrorIn("kinds") {
			k.incomplete = true
			at.entry("kinds", j).refuse(UnknownKind, ScopeObject,
				"the skill has no kind %q, so the call would never be made for it: use one of %s", kind, quoted(k.KindNames()))
		}
	}
	return call
}

func (k *skill) resolveUndo(i int, undone *plan.SubmitCall) *plan.Undo {
	at, spec, c := k.at.entry("submit", i).field("undo"), k.spec.Submit[i].Undo, k.exprContext(undoVariables)
	if spec == nil {
		return nil
	}
	if spec.Tool == "" && (spec.Upstream != "" || spec.Args != nil || spec.When != "") {
		at.field("tool").refuse(OrphanField, ScopeObject, "the undo has no tool, so its other fields have no effect: name the tool, or write undo: {} if there is nothing to undo")
	}
	c.callsBefore, c.isUndo = i, true
	undo := &plan.Undo{
		Call: plan.Call{Upstream: undone.Upstream, Tool: spec.Tool, Args: c.fields(at.field("args"), spec.Args)},
		When: c.optionalCondition(at.field("when"), spec.When),
	}
	if spec.Upstream != "" {
		undo.Upstream = k.station.upstream(at, spec.Upstream)
	}
	return undo
}

func (k *skill) resolveApprovalAndLimits() {
	if spec := k.spec.Approval; spec != nil {
		at := k.at.field("approval")
		k.Approval = &plan.Approval{Profiles: k.station.resolveProfiles(at, spec.Profiles), ExpiresAfter: spec.ExpiresAfter.Duration}
		k.Approval.When = k.exprContext(lineVariables).optionalCondition(at.field("when"), spec.When)
	}
	for i, spec := range k.spec.Limits {
		at := k.at.entry("limits", i).field("key")
		limit := plan.Limit{Max: int(spec.Max), Per: spec.Per.Duration, Key: k.exprContext(lineVariables).template(at, spec.Key)}
		if limit.Key != nil {
			limit.KeyText = exactjson.Text(decodeValue(at, spec.Key))
		}
		k.Limits = append(k.Limits, limit)
	}
}
