// Package compiler validates a station's resources and turns them into a plan, or into a list of refusals. It does
// no I/O. The webhooks, the controller, the command line and the gateway all use it, so they always agree.
package compiler

import (
	"cmp"
	"fmt"
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
)

// Input is one station's resources, with the defaults of their schemas applied.
type Input struct {
	// Station is nil if it does not exist. Every other object is then refused with UnknownStation, and is checked only
	// for the problems that do not depend on other objects.
	Station *v1alpha1.Station
	// Skills and Playbooks are ordered oldest first. If several objects conflict, such as two skills with the same
	// tool name, the last one is refused.
	Skills    []v1alpha1.Skill
	Playbooks []v1alpha1.Playbook
	// SchemaErrors are the refusals from validating the objects against their schemas. They are needed when no API
	// server has rejected invalid objects first. They are added to the report, and rules that depend on the invalid
	// fields are skipped.
	SchemaErrors []Finding
	// InCluster is true if a gateway's pod would serve the station, and false for files.
	InCluster bool
}

// Code names a kind of finding.
type Code string

// Scope says what a refusal depends on. Admission uses it to tell whether another object could fix the problem.
type Scope int

// The scopes.
const (
	// ScopeObject is a problem that is visible in the object itself.
	ScopeObject Scope = iota
	// ScopeStation is a problem that depends on the station's other objects.
	ScopeStation
	// ScopeDeferred is a problem that only an object applied later can fix. It covers ParamUnbound, and references to
	// something that does not exist yet: an autoTrigger, a dependsOn, a part's kind, a skill's $read or $submitted,
	// a task's playbook, or a variable that only another playbook's task could set.
	ScopeDeferred
)

// Finding is one refusal or warning.
type Finding struct {
	Code Code `json:"code"`
	// Kind and Name identify the object that has the problem.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Path is the field to change, such as spec.tasks[1].after[0].
	Path    string `json:"path"`
	Message string `json:"message"`
	Scope   Scope  `json:"-"`
}

// Report holds every finding, in a stable order. Warnings do not prevent loading.
type Report struct {
	Refusals, Warnings []Finding
}

// Compile returns the station's plan and every finding. The plan is nil if anything is refused.
func Compile(in Input) (*plan.Plan, Report) {
	s := newStation(in)
	if s.withinLimits(in) {
		s.resolve(in)
		s.validate()
	}
	report := s.findings.report()
	if len(report.Refusals) > 0 || in.Station == nil {
		return nil, report
	}
	if len(s.auditing) > 0 {
		return compileEnforced(in, s), report
	}
	return s.finish(), report
}

// resolve compiles the expressions and resolves references. Unknown names are refused here, so the rules never see
// them.
func (s *station) resolve(in Input) {
	s.declare(in)
	s.resolveStation()
	for _, skill := range s.skills {
		s.resolveSkill(skill)
	}
	s.resolveDependencies()
	for _, playbook := range s.playbooks {
		playbook.declareTasks()
	}
	s.resolveSubPlaybooks()
	for _, playbook := range s.playbooks {
		s.resolvePlaybook(playbook)
	}
	s.resolveSubmitted()
}

func (s *station) validate() {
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
			playbook.link()
			apply(playbook, linkedRules)
		}
	}
}

func apply[T any](subject T, rules []func(T)) {
	for _, rule := range rules {
		rule(subject)
	}
}

var stationRules = []func(*station){
	serviceName, duplicateStationNames, eachUpstream, zeroDurations, anonymousToken,
	callerNamespaces, emptyVolume, twoStores, unsharedStore, thresholds, embeddingsURL, issuerURL, publicURL,
}

var skillRules = []func(*skill){
	duplicateSkillNames, toolNameTooLong, readShape, offersShape, confirmShape, readWhenShape, selectionAlwaysEmpty, keepOnNotify,
	paramUnbound, triggerWithoutTask, immediateDependsOnStaged, approvalShape, limitsShape,
	serialLookup, groupDropsLines, undoNeedsCaller,
}

var playbookRules = []func(*playbook){
	perTask(orphanFields), skillReused, perTask(kindShared), perTask(choiceTooSmall), perTask(choiceWithoutDefault),
	perTask(defaultNotLast), perTask(requiredWithoutKind), perTask(whenOwnKind), perTask(joinTooSmall), perTask(joinField),
	perTask(paramsMisplaced), perTask(duplicateMethods), perTask(methodsHaveIntents), perTask(handedVariables), perTask(auditedSubPlaybook),
	joinOrdered, afterNeverDone, requiredAfterOptional, requiredReadsOptional, immediateAfterStaged, immediateWhenStaged,
	immediateAfterOwnCondition, perTask(immediateTaskDependsOnStaged), requiredAfterExit, stepReadsItself,
	startOnly, triggerShadowed, orderAvoidable, immediateUnordered,
}

// linkedRules see a playbook together with those that it runs. They apply only if nothing else is refused.
var linkedRules = []func(*playbook){immediateAfterStagedSubPlaybook, neverCompletes, noWayOut}

// perTask turns a rule for one task into a rule for all the tasks of a playbook.
func perTask(rule func(*task)) func(*playbook) {
	return func(p *playbook) {
		for _, t := range p.tasks {
			rule(t)
		}
	}
}

// finish sorts the plan's lists by name, and fills in the reverse references.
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
		if p.excluded {
			continue
		}
		result.Playbooks = append(result.Playbooks, p.Playbook)
		result.PlaybookByName[p.Name] = p.Playbook
		for _, event := range p.spec.Activation.Events {
			result.PlaybooksByEvent[event] = appendNew(result.PlaybooksByEvent[event], p.Playbook)
		}
		for _, task := range p.AllTasks {
			for _, method := range task.Methods {
				method.Skill.Playbooks = appendNew(method.Skill.Playbooks, p.Playbook)
			}
		}
		for _, name := range p.spec.Activation.ExclusiveSkills {
			skill := s.skillByName[name]
			skill.ExclusiveTo = appendNew(skill.ExclusiveTo, p.Playbook)
		}
	}
	for _, skill := range s.skills {
		skill.link()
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

// recordAuditRule records a rule that is in audit mode, and reports whether this compilation excludes it.
func (s *station) recordAuditRule(at location, enforcement string) (excluded bool) {
	if enforcement != v1alpha1.EnforcementAudit {
		return false
	}
	s.auditing[at.kind+"/"+at.name] = true
	return s.enforcedOnly
}

// compileEnforced compiles a valid station again, without the rules in audit mode. The first compilation, which
// has every rule, becomes the audit plan.
func compileEnforced(in Input, all *station) *plan.Plan {
	s := newStation(in)
	s.enforcedOnly = true
	s.resolve(in)
	s.validate()
	enforced := s.finish()
	enforced.AuditPlan = all.finish()
	enforced.AuditPlan.Auditing = all.auditing
	return enforced
}

// The size limits of a station. Package bundle checks the size of its bundle.
const (
	MaxSkills    = 1000
	MaxPlaybooks = 1000
	maxTasks     = 64
	maxMethods   = 16
	maxExamples  = 100
	maxToolName  = 64
)

// withinLimits reports whether the station is small enough to serve. If not, it refuses the newest object. No
// other check runs in that case, so this refusal bypasses location.refuse, which could suppress it.
func (s *station) withinLimits(in Input) bool {
	refuse := func(kind, name string, count, limit int) {
		s.findings.refusals = append(s.findings.refusals, Finding{Invalid, kind, name, "spec.station",
			fmt.Sprintf("the station would have %d %ss, over the limit of %d: move some to another station", count, kind, limit), ScopeStation})
	}
	skills, playbooks := len(in.Skills), len(in.Playbooks)
	if skills > MaxSkills {
		refuse(v1alpha1.KindSkill, in.Skills[skills-1].Name, skills, MaxSkills)
	}
	if playbooks > MaxPlaybooks {
		refuse(v1alpha1.KindPlaybook, in.Playbooks[playbooks-1].Name, playbooks, MaxPlaybooks)
	}
	return skills <= MaxSkills && playbooks <= MaxPlaybooks
}

// checkListLength reports whether a list is within its limit, and refuses it if not.
func checkListLength(at location, list string, length, limit int) bool {
	if length > limit {
		at.field(list).refuse(Invalid, ScopeObject, "%s has %d entries, over the limit of %d: remove some", list, length, limit)
	}
	return length <= limit
}
