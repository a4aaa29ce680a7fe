// Package compiler turns a station's resources into a plan, or into every refusal that they earn.
// It does no I/O: the webhooks, the controller, the command line and the gateway all call it, so
// they cannot disagree.
package compiler

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
)

// Input is one station's resources, with the defaults of their schemas applied.
type Input struct {
	// Station is nil if it does not exist. Each other object then gets UnknownStation, and the
	// findings that it shows by itself.
	Station *v1alpha1.Station
	// Skills and Playbooks come oldest first: where several objects clash, as two skills with one
	// tool name do, the last is at fault.
	Skills    []v1alpha1.Skill
	Playbooks []v1alpha1.Playbook
	// SchemaFaults are the refusals that the objects' schemas gave, where no API server has kept
	// such objects out. They join the report, and the rules that need those fields stay silent.
	SchemaFaults []Finding
}

// Code names a kind of finding.
type Code string

// Scope says what a refusal depends on, which tells admission whether another object could mend it.
type Scope int

// The scopes.
const (
	// Alone is a fault that the object shows by itself.
	Alone Scope = iota
	// WithOthers is a fault that depends on the station's other objects.
	WithOthers
	// UntilLater is a fault that only an object applied later can mend: ParamUnbound, or an
	// autoTrigger, a dependsOn, a part's kind, or a skill's $read or $submitted that names nothing yet.
	UntilLater
)

// Finding is one refusal or warning.
type Finding struct {
	Code Code `json:"code"`
	// Kind and Name are those of the object at fault.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path is the field to change, such as spec.tasks[1].after[0].
	Path    string `json:"path"`
	Message string `json:"message"`
	Scope   Scope  `json:"-"`
}

// Report holds every finding, in a stable order. Warnings do not refuse.
type Report struct {
	Refusals, Warnings []Finding
}

// Compile returns the station's plan, or nil if anything is refused, and every finding.
func Compile(in Input) (*plan.Plan, Report) {
	s := newStation(in)
	if s.withinLimits(in) {
		s.resolve(in)
		s.judge()
	}
	report := s.findings.report()
	if len(report.Refusals) > 0 || in.Station == nil {
		return nil, report
	}
	if len(s.auditing) > 0 {
		return withoutAuditing(in, s), report
	}
	return s.finish(), report
}

// resolve compiles the expressions and looks up the names. A name that resolves to nothing is
// refused here, and the rules never see it.
func (s *station) resolve(in Input) {
	s.declare(in)
	s.resolveStation()
	for _, skill := range s.skills {
		s.resolveSkill(skill)
	}
	s.resolveDependencies()
	for _, playbook := range s.playbooks {
		s.resolvePlaybook(playbook)
	}
	s.resolveSubmitted()
}

func (s *station) judge() {
	if s.exists {
		apply(s, stationRules)
	}
	for _, skill := range s.skills {
		apply(skill, skillRules)
	}
	for _, playbook := range s.playbooks {
		apply(playbook, playbookRules)
	}
	alikeGoals(s)
	if s.exists && len(s.findings.report().Refusals) == 0 {
		for _, playbook := range s.playbooks {
			neverCompletes(playbook)
		}
	}
}

func apply[T any](subject T, rules []func(T)) {
	for _, rule := range rules {
		rule(subject)
	}
}

var stationRules = []func(*station){
	serviceName, duplicateStationNames, upstreamURLs, transportHeaders, zeroDurations, anonymousToken,
	callerNamespaces, emptyVolume, twoStores, unsharedStore, thresholds, embeddingsURL, issuerURL, publicURL,
}

var skillRules = []func(*skill){
	duplicateSkillNames, toolNameTooLong, readShape, offersShape, rememberWithoutInvoke, keepOnNotify,
	paramUnbound, triggerWithoutTask, immediateDependsOnStaged, approvalShape, limitsShape,
	serialLookup, groupDropsLines,
}

var playbookRules = []func(*playbook){
	orphanField, skillReused, kindShared, choiceTooSmall, choiceWithoutDefault, defaultNotLast,
	requiredWithoutKind, whenOwnKind, joinTooSmall, joinField, paramsMisplaced, duplicateMethods,
	joinOrdered, afterNeverDone, requiredAfterOptional, requiredReadsOptional,
	immediateAfterStaged, immediateWhenStaged,
	startOnly, triggerShadowed, orderAvoidable, immediateUnordered,
}

// finish puts the plan's lists in the order of their names, and fills in what refers backwards.
func (s *station) finish() *plan.Plan {
	result := s.plan
	for _, skill := range s.skills {
		skill.AnswerIsRead = skill.AnswerIsRead || s.readsAnyAnswer && !skill.IsWrite()
		result.Skills = append(result.Skills, skill.Skill)
		result.SkillByName[skill.Name] = skill.Skill
		result.SkillByTool[skill.Tool] = skill.Skill
	}
	slices.SortFunc(result.Skills, func(a, b *plan.Skill) int { return cmp.Compare(a.Name, b.Name) })

	slices.SortFunc(s.playbooks, func(a, b *playbook) int { return cmp.Compare(a.Name, b.Name) })
	for _, p := range s.playbooks {
		if p.leftOut {
			continue
		}
		result.Playbooks = append(result.Playbooks, p.Playbook)
		result.PlaybookByName[p.Name] = p.Playbook
		for _, event := range p.spec.Activation.Events {
			result.PlaybooksByEvent[event] = appendNew(result.PlaybooksByEvent[event], p.Playbook)
		}
		for _, method := range p.methods {
			method.skill.Playbooks = appendNew(method.skill.Playbooks, p.Playbook)
		}
		for _, name := range p.spec.Activation.ExclusiveSkills {
			skill := s.skillByName[name]
			skill.ExclusiveTo = appendNew(skill.ExclusiveTo, p.Playbook)
		}
	}
	result.HasUnguidedWrites = slices.ContainsFunc(result.Skills, func(k *plan.Skill) bool {
		return k.IsWrite() && k.AutoTrigger == nil && len(k.ExclusiveTo) == 0
	})
	return result
}

// appendNew appends an element, unless the list already ends with it.
func appendNew[T comparable](list []T, element T) []T {
	if len(list) > 0 && list[len(list)-1] == element {
		return list
	}
	return append(list, element)
}

func find[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}
