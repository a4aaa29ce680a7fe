package controllers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// state is all that one reconcile has learnt and done.
type state struct {
	choice
	hearing
	// starting is true while a pod is not ready, and rollout says why older pods have yet to be replaced.
	starting bool
	rollout  string
	// settling is how much longer the change is held, so that the rest of it can arrive.
	settling time.Duration
	// promotion is nil unless the bundle is stored.
	promotion *promotion
}

type objectID struct{ kind, name string }

// statuses works out each object's status from a state. It does no I/O.
type statuses struct {
	state
	refusals, warnings map[objectID][]compiler.Finding
	// bundled has the generation of each object in the bundle.
	bundled map[types.UID]int64
}

func newStatuses(s state) statuses {
	all := statuses{s, byObject(s.findings.Refusals), byObject(s.findings.Warnings), map[types.UID]int64{}}
	if s.bundle != nil {
		all.bundled[s.bundle.Station.UID] = s.bundle.Station.Generation
		for _, skill := range s.bundle.Skills {
			all.bundled[skill.UID] = skill.Generation
		}
		for _, playbook := range s.bundle.Playbooks {
			all.bundled[playbook.UID] = playbook.Generation
		}
	}
	return all
}

func byObject(findings []compiler.Finding) map[objectID][]compiler.Finding {
	grouped := map[objectID][]compiler.Finding{}
	for _, f := range findings {
		id := objectID{f.Kind, f.Name}
		grouped[id] = append(grouped[id], f)
	}
	return grouped
}

func (s statuses) ofStation(station *v1alpha1.Station) v1alpha1.StationStatus {
	next := *station.Status.DeepCopy()
	serving := yes(v1alpha1.ReasonServing, "the gateway serves this generation")
	if len(s.findings.Refusals) > 0 {
		serving = yes(v1alpha1.ReasonServingLastGood, "the last good bundle stays in service: "+s.culprit())
	}
	if was, _ := standing(&next.Observed, v1alpha1.ConditionReady); s.rollout != "" &&
		(was.status != metav1.ConditionTrue || next.ObservedGeneration != station.Generation) {
		serving = no(v1alpha1.ReasonLoading, s.rollout) // Older pods may lack a Secret that this generation names.
	}
	s.observe(&next.Observed, v1alpha1.KindStation, station, serving)
	if s.runtime.status == metav1.ConditionUnknown {
		keep(&next.Observed, v1alpha1.ConditionRuntimeAvailable)
	} else {
		set(&next.Observed, v1alpha1.ConditionRuntimeAvailable, s.runtime)
	}
	s.storage(&next.Observed)
	next.URL = fmt.Sprintf("http://%s.%s.svc:%d/mcp", station.Name, station.Namespace, mcpPort)
	if s.promotion != nil {
		next.Guidance.MaxMode, next.Guidance.Reason, next.Guidance.Message = string(s.promotion.Mode), s.promotion.Reason, s.promotion.Message
		next.Revision, next.Skills, next.Playbooks = s.revision, count(s.bundle.Skills), count(s.bundle.Playbooks)
	} else if next.Guidance.MaxMode == "" {
		next.Guidance.MaxMode = string(calibration.Observe)
	}
	s.calibrate(&next)
	return next
}

func (s statuses) calibrate(next *v1alpha1.StationStatus) {
	if s.promotion == nil || s.promotion.conditions == nil {
		for _, name := range []string{calibration.EvidenceSufficient, calibration.PrecisionProven, calibration.Stable, calibration.Calibrated} {
			// One about an older generation stays as it is, since the mode still rests on it.
			if meta.FindStatusCondition(next.Conditions, name) == nil {
				set(&next.Observed, name, notObserved())
			}
		}
		return
	}
	for _, c := range s.promotion.conditions {
		verdict := no
		if c.Status {
			verdict = yes
		}
		set(&next.Observed, c.Type, verdict(c.Reason, c.Message))
	}
	next.Guidance.Doors = nil
	for _, door := range s.report.Doors {
		next.Guidance.Doors = append(next.Guidance.Doors, v1alpha1.DoorStatus{
			Door: string(door.Door), Rooms: int64(door.Rooms), Right: int64(door.Right), Wrong: int64(door.Wrong), Awaiting: int64(door.Awaiting),
		})
	}
}

func (s statuses) ofSkill(skill *v1alpha1.Skill) v1alpha1.SkillStatus {
	next := v1alpha1.SkillStatus{Observed: *skill.Status.Observed.DeepCopy(), Effect: "read"}
	if len(skill.Spec.Kinds) > 0 {
		next.Effect = "write"
	}
	var served *plan.Skill
	if s.plan != nil {
		served = s.plan.SkillByName[skill.Name]
	}
	serving := yes(v1alpha1.ReasonServing, "the gateway serves this generation")
	switch {
	case skill.Spec.Suspend:
		serving = yes(v1alpha1.ReasonSuspended, "the skill is withdrawn from service, as spec.suspend asks")
	case served != nil && served.Withdrawn:
		serving = no(v1alpha1.ReasonHeldBack, "the skill is withdrawn: "+s.culprit())
	}
	s.observe(&next.Observed, v1alpha1.KindSkill, skill, serving)
	if served != nil {
		next.Tool, next.Auditing = served.Tool, s.auditing(v1alpha1.KindSkill, skill.Name, skill.Status.Auditing)
	}
	if s.report != nil && s.holds(skill) {
		set(&next.Observed, v1alpha1.ConditionToolsResolved, toolsResolved(served, s.report))
	} else {
		keep(&next.Observed, v1alpha1.ConditionToolsResolved)
	}
	return next
}

func toolsResolved(skill *plan.Skill, report *status.Report) finding {
	var missing []string
	for _, tool := range report.MissingTools {
		if tool.Skill == skill.Name {
			missing = append(missing, fmt.Sprintf("tool %q of upstream %q: %s", tool.Tool, tool.Upstream, tool.Message))
		}
	}
	if len(missing) > 0 {
		return no(v1alpha1.ReasonToolMissing, strings.Join(missing, "; "))
	}
	for _, call := range skill.Calls() {
		i := slices.IndexFunc(report.Upstreams, func(u status.Upstream) bool { return u.Name == call.Upstream })
		switch {
		case i < 0:
			return notObserved()
		case !report.Upstreams[i].Listed:
			return finding{metav1.ConditionUnknown, v1alpha1.ReasonUpstreamUnavailable,
				fmt.Sprintf("upstream %q has not listed its tools: %s", call.Upstream, report.Upstreams[i].Message)}
		}
	}
	return yes(v1alpha1.ReasonResolved, "the tool servers have every tool that the skill calls")
}

func (s statuses) ofPlaybook(playbook *v1alpha1.Playbook) v1alpha1.PlaybookStatus {
	next := v1alpha1.PlaybookStatus{Observed: *playbook.Status.Observed.DeepCopy(), Tasks: count(playbook.Spec.Tasks)}
	s.observe(&next.Observed, v1alpha1.KindPlaybook, playbook, yes(v1alpha1.ReasonServing, "the gateway serves this generation"))
	if s.plan == nil {
		return next
	}
	if whole := cmp.Or(s.plan.AuditPlan, s.plan); whole.PlaybookByName[playbook.Name] != nil {
		if s.plan.PlaybookByName[playbook.Name] != nil {
			whole = s.plan
		}
		next.OpensBy = opensBy(whole, whole.PlaybookByName[playbook.Name])
		next.Auditing = s.auditing(v1alpha1.KindPlaybook, playbook.Name, playbook.Status.Auditing)
	}
	return next
}

// auditing keeps the last count while the gateway gives none.
func (s statuses) auditing(kind, name string, last v1alpha1.Auditing) v1alpha1.Auditing {
	object := kind + "/" + name
	if s.plan.AuditPlan == nil || !s.plan.AuditPlan.Auditing[object] {
		return v1alpha1.Auditing{Enforcement: v1alpha1.EnforcementEnforce}
	}
	if s.report != nil && s.report.WouldRefuse != nil {
		last.WouldRefuse = new(s.report.WouldRefuse[object])
	}
	return v1alpha1.Auditing{Enforcement: v1alpha1.EnforcementAudit, WouldRefuse: last.WouldRefuse}
}

func opensBy(station *plan.Plan, playbook *plan.Playbook) string {
	ways := []string{"start"}
	for _, opened := range station.PlaybooksByEvent {
		if slices.Contains(opened, playbook) {
			ways = append(ways, "event")
			break
		}
	}
	if slices.ContainsFunc(station.Skills, func(skill *plan.Skill) bool { return skill.AutoTrigger == playbook }) {
		ways = append(ways, "autoTrigger")
	}
	if playbook.OpensByWhen() {
		ways = append(ways, "when")
	}
	if playbook.OpensByModel() && !playbook.Audit {
		ways = append(ways, "model")
	}
	return strings.Join(ways, ",")
}

// observe sets Accepted and Ready. Ready says serving if the gateway has this generation.
func (s statuses) observe(observed *v1alpha1.Observed, kind string, object metav1.Object, serving finding) {
	observed.ObservedGeneration = object.GetGeneration()
	id := objectID{kind, object.GetName()}
	if refusals := s.refusals[id]; len(refusals) > 0 {
		refused := no(string(refusals[0].Code), describe(refusals))
		set(observed, v1alpha1.ConditionAccepted, refused)
		set(observed, v1alpha1.ConditionReady, refused)
		return
	}
	set(observed, v1alpha1.ConditionAccepted, yes(v1alpha1.ReasonCompiled, describe(s.warnings[id])))

	was, _ := standing(observed, v1alpha1.ConditionReady)
	switch {
	case !s.holds(object) && len(s.findings.Refusals) > 0:
		serving = no(v1alpha1.ReasonHeldBack, "this generation waits: "+s.culprit())
	case s.runtime.status == metav1.ConditionFalse:
		serving = s.runtime
	case !s.loaded && was.status != metav1.ConditionTrue:
		// An object that was Ready stays so while the gateway loads a change to another.
		serving = no(v1alpha1.ReasonLoading, "a gateway has yet to load this generation")
	}
	set(observed, v1alpha1.ConditionReady, serving)
}

func (s statuses) holds(object metav1.Object) bool {
	return s.bundled[object.GetUID()] == object.GetGeneration()
}

// culprit names an object that keeps the station from compiling.
func (s statuses) culprit() string {
	first := s.findings.Refusals[0]
	return fmt.Sprintf("%s %q is refused with %s", first.Kind, first.Name, first.Code)
}

func describe(findings []compiler.Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintf("%s at %s: %s", f.Code, f.Path, f.Message)
	}
	return strings.Join(lines, "\n")
}

func count[T any](list []T) int32 { return int32(len(list)) } //nolint:gosec // The schema and the compiler bound these lists.
