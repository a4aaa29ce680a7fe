package compiler

import (
	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// station is the plan under construction, with the indexes that the rules need.
type station struct {
	plan      *plan.Plan
	spec      *v1alpha1.StationSpec
	at        location
	exists    bool
	inCluster bool
	findings  *findings
	// searchedSelections counts the selections that neverCompletes has examined.
	searchedSelections int

	// skills and playbooks are in the input's order.
	skills         []*skill
	playbooks      []*playbook
	skillByName    map[string]*skill
	skillByTool    map[string]*skill
	skillByKind    map[string]*skill
	playbookByName map[string]*playbook
	profiles       map[string]bool
	upstreams      map[string]bool
	ruleSets       map[string]*ruleSet
	// facts holds the names that some skill remembers.
	facts        map[string]bool
	dependencies *graph

	// auditing holds the objects that have a rule in audit mode. If enforcedOnly is true, those rules are excluded
	// from the plan.
	auditing     map[string]bool
	enforcedOnly bool

	// kindsIncomplete and tasksIncomplete are true if an error hides some of the station's kinds or tasks.
	kindsIncomplete, tasksIncomplete bool
	// unattributedParams holds the params that are bound in a task whose skill is unknown. They may belong to any
	// skill.
	unattributedParams map[string]bool
	// readsAnyAnswer is true if an expression indexes $read with a computed name.
	readsAnyAnswer bool
}

func newStation(in Input) *station {
	s := &station{
		plan: &plan.Plan{
			SkillByName:      map[string]*plan.Skill{},
			SkillByTool:      map[string]*plan.Skill{},
			PlaybookByName:   map[string]*plan.Playbook{},
			PlaybooksByEvent: map[string][]*plan.Playbook{},
			PartByKind:       map[string]*v1alpha1.Part{},
			FailedWhen:       map[string]*expression.Expression{},
		},
		exists:             in.Station != nil,
		inCluster:          in.InCluster,
		findings:           newFindings(in),
		skillByName:        map[string]*skill{},
		skillByTool:        map[string]*skill{},
		skillByKind:        map[string]*skill{},
		playbookByName:     map[string]*playbook{},
		profiles:           map[string]bool{},
		upstreams:          map[string]bool{},
		ruleSets:           map[string]*ruleSet{},
		facts:              map[string]bool{},
		auditing:           map[string]bool{},
		unattributedParams: map[string]bool{},
	}
	if s.exists {
		s.plan.Namespace, s.plan.Name, s.plan.Spec = in.Station.Namespace, in.Station.Name, *in.Station.Spec.DeepCopy()
	}
	s.spec, s.at = &s.plan.Spec, s.findings.spec(v1alpha1.KindStation, s.plan.Name)
	return s
}

// declare records every name that another object may refer to.
func (s *station) declare(in Input) {
	for _, profile := range s.spec.Profiles {
		s.profiles[profile.Name] = true
	}
	for _, upstream := range s.spec.Upstreams {
		s.upstreams[upstream.Name] = true
	}
	for i := range in.Skills {
		object := &in.Skills[i]
		if at := s.findings.spec(v1alpha1.KindSkill, object.Name); s.includeObject(at, object.Spec.Station, s.skillByName[object.Name] != nil) {
			s.declareSkill(at, object.Spec.DeepCopy())
		}
	}
	for i := range in.Playbooks {
		object := &in.Playbooks[i]
		if at := s.findings.spec(v1alpha1.KindPlaybook, object.Name); s.includeObject(at, object.Spec.Station, s.playbookByName[object.Name] != nil) {
			s.declarePlaybook(at, object.Spec.DeepCopy())
		}
	}
}

// includeObject reports whether an object should be compiled. Only a second object with the same name is skipped.
func (s *station) includeObject(at location, stationName string, taken bool) bool {
	switch {
	case taken:
		at.objectName().refuse(DuplicateName, ScopeStation, "two %ss are named %q, so one would replace the other: rename or remove one", at.kind, at.name)
	case !s.exists:
		at.field("station").refuse(UnknownStation, ScopeStation,
			"there is no Station %q in this namespace, so nothing would serve this %s: create the Station, or name an existing one", stationName, at.kind)
	}
	return !taken
}

func (s *station) resolveStation() {
	for i, profile := range s.spec.Profiles {
		when := s.exprContext(profileVariables).condition(s.at.entry("profiles", i).field("when"), profile.When)
		s.plan.Profiles = append(s.plan.Profiles, plan.Profile{Name: profile.Name, When: when})
	}
	for i, upstream := range s.spec.Upstreams {
		s.plan.FailedWhen[upstream.Name] = s.exprContext(failedWhenVariables).optionalCondition(s.at.entry("upstreams", i).field("failedWhen"), upstream.FailedWhen)
	}
	s.resolveRuleSets()
	s.resolveProfiles(s.at.field("events"), s.spec.Events.Profiles)
	for i := range s.spec.Selection.Parts {
		s.resolvePart(s.at.field("selection").entry("parts", i), &s.spec.Selection.Parts[i])
	}
}

func (s *station) resolvePart(at location, part *v1alpha1.Part) {
	for i, kind := range part.Kinds {
		switch other := s.plan.PartByKind[kind]; {
		case other != nil:
			at.entry("kinds", i).refuse(DuplicateName, ScopeObject,
				"the kind %q is already in the part %q, and a line can belong to only one part: list it once", kind, other.Name)
		case s.skillByKind[kind] == nil && !s.kindsIncomplete:
			at.entry("kinds", i).refuse(UnknownKind, ScopeDeferred, "no skill has the kind %q, so the part would never contain such a line: %s",
				kind, withSuggestion(closestName(s.findings, kind, s.skillByKind), "add the kind to a Skill"))
		}
		s.plan.PartByKind[kind] = part
	}
}

// resolveProfiles checks the profile names in the profiles field under at.
func (s *station) resolveProfiles(at location, names []string) plan.Audience {
	scope := ScopeStation
	if at.kind == v1alpha1.KindStation {
		scope = ScopeObject
	}
	for i, name := range names {
		if !s.profiles[name] && !s.at.hasSchemaErrorIn("profiles") {
			at.entry("profiles", i).refuse(UnknownProfile, scope, "the station has no profile %q, so no caller could have it: %s",
				name, withSuggestion(closestName(s.findings, name, s.profiles), "add it to the Station's spec.profiles"))
		}
	}
	return names
}

// upstream resolves the upstream name of the call at the given location.
func (s *station) upstream(at location, name string) string {
	switch at = at.field("upstream"); {
	case s.upstreams[name] || s.at.hasSchemaErrorIn("upstreams"):
	case name != "":
		at.refuse(UnknownUpstream, ScopeStation, "the station has no upstream %q, so the call could not be sent: %s",
			name, withSuggestion(closestName(s.findings, name, s.upstreams), "add it to the Station's spec.upstreams"))
	case len(s.upstreams) == 1:
		return s.spec.Upstreams[0].Name
	case len(s.upstreams) == 0:
		at.refuse(UnknownUpstream, ScopeStation, "the station has no upstream, so the call could not be sent: add one to the Station's spec.upstreams")
	default:
		at.refuse(UnknownUpstream, ScopeStation, "the station has %d upstreams, and the call does not say which one to use: name one, such as upstream: %s",
			len(s.upstreams), s.spec.Upstreams[0].Name)
	}
	return name
}

// unknownSkill refuses an unknown skill name, and returns the name that was probably intended.
func (s *station) unknownSkill(at location, scope Scope, name, consequence string) string {
	intended := closestName(s.findings, name, s.skillByName)
	if owner := s.skillByTool[name]; owner != nil {
		intended = owner.Name
	}
	at.refuse(UnknownSkill, scope, "the station has no skill %q, so %s: %s", name, consequence, withSuggestion(intended, "add a Skill of that name"))
	return intended
}
