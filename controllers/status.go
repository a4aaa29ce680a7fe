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
	"convoy.dev/convoy/controllers/decide"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

// state is everything that one reconcile has observed and decided.
type state struct {
	decide.Choice
	replicaStatus
	// starting is true while a pod is not ready. rollout says why older pods have not been replaced yet.
	starting bool
	rollout  string
	// debounceDelay is how much longer the change is delayed, so that the rest of it can arrive.
	debounceDelay time.Duration
	// promotion is nil unless the bundle has been stored.
	promotion *decide.Promotion
}

// readyServing is the Ready condition of an object that the gateway has loaded.
var readyServing = isTrue(v1alpha1.ReasonServing, "the gateway serves this generation")

type objectID struct{ kind, name string }

// statuses computes each object's status from a state. It does no I/O.
type statuses struct {
	state
	refusals, warnings map[objectID][]compiler.Finding
	// bundled maps each object in the bundle to its generation there.
	bundled map[types.UID]int64
}

func newStatuses(s state) statuses {
	all := statuses{s, byObject(s.Findings.Refusals), byObject(s.Findings.Warnings), map[types.UID]int64{}}
	if s.Bundle != nil {
		all.bundled[s.Bundle.Station.UID] = s.Bundle.Station.Generation
		for _, skill := range s.Bundle.Skills {
			all.bundled[skill.UID] = skill.Generation
		}
		for _, playbook := range s.Bundle.Playbooks {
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

func (s statuses) forStation(station *v1alpha1.Station) v1alpha1.StationStatus {
	next, serving := *station.Status.DeepCopy(), readyServing
	if len(s.Findings.Refusals) > 0 {
		serving = isTrue(v1alpha1.ReasonServingLastGood, "the last good bundle stays in service: "+s.firstRefusal())
	}
	if was, _ := currentCondition(&next.Observed, v1alpha1.ConditionReady); s.rollout != "" &&
		(was.status != metav1.ConditionTrue || next.ObservedGeneration != station.Generation) {
		serving = isFalse(v1alpha1.ReasonLoading, s.rollout) // Older pods may lack a Secret that this generation names.
	}
	s.setAcceptedAndReady(&next.Observed, v1alpha1.KindStation, station, serving)
	if s.runtime.status == metav1.ConditionUnknown {
		keepCondition(&next.Observed, v1alpha1.ConditionRuntimeAvailable)
	} else {
		setCondition(&next.Observed, v1alpha1.ConditionRuntimeAvailable, s.runtime)
	}
	s.setStorage(&next.Observed)
	next.URL = fmt.Sprintf("http://%s.%s.svc:%d/mcp", station.Name, station.Namespace, mcpPort)
	if s.promotion != nil {
		next.Guidance.MaxMode, next.Guidance.Reason, next.Guidance.Message = string(s.promotion.Mode), s.promotion.Reason, s.promotion.Message
		next.Guidance.Choices = s.promotion.Choices
		next.Revision, next.Skills, next.Playbooks = s.Revision, count(s.Bundle.Skills), count(s.Bundle.Playbooks)
	} else if next.Guidance.MaxMode == "" {
		next.Guidance.MaxMode = string(calibration.Observe)
	}
	s.setCalibration(&next)
	return next
}

func (s statuses) setCalibration(next *v1alpha1.StationStatus) {
	if s.promotion == nil || s.promotion.Conditions == nil {
		for _, name := range []string{calibration.EvidenceSufficient, calibration.PrecisionProven, calibration.Stable, calibration.Calibrated} {
			// Keep a condition about an older generation, because the mode still depends on it.
			if meta.FindStatusCondition(next.Conditions, name) == nil {
				setCondition(&next.Observed, name, notObserved)
			}
		}
		return
	}
	for _, c := range s.promotion.Conditions {
		newCondition := isFalse
		if c.Status {
			newCondition = isTrue
		}
		setCondition(&next.Observed, c.Type, newCondition(c.Reason, c.Message))
	}
	next.Guidance.Doors = nil
	for _, door := range s.report.Doors {
		next.Guidance.Doors = append(next.Guidance.Doors, decide.DoorStatus(door))
	}
}

func (s statuses) forSkill(skill *v1alpha1.Skill) v1alpha1.SkillStatus {
	next := v1alpha1.SkillStatus{Observed: *skill.Status.Observed.DeepCopy(), Effect: "read"}
	if len(skill.Spec.Kinds) > 0 {
		next.Effect = "write"
	}
	var compiled *plan.Skill
	if s.Plan != nil {
		compiled = s.Plan.SkillByName[skill.Name]
	}
	serving := readyServing
	switch {
	case skill.Spec.Suspend:
		serving = isTrue(v1alpha1.ReasonSuspended, "the skill is withdrawn from service because spec.suspend is true")
	case compiled != nil && compiled.Withdrawn:
		serving = isFalse(v1alpha1.ReasonHeldBack, "the skill is withdrawn: "+s.firstRefusal())
	}
	s.setAcceptedAndReady(&next.Observed, v1alpha1.KindSkill, skill, serving)
	if compiled != nil {
		next.Tool, next.Auditing = compiled.Tool, s.auditing(v1alpha1.KindSkill, skill.Name, skill.Status.Auditing)
	}
	if s.report != nil && s.inBundle(skill) {
		setCondition(&next.Observed, v1alpha1.ConditionToolsResolved, toolsResolved(compiled, s.report))
	} else {
		keepCondition(&next.Observed, v1alpha1.ConditionToolsResolved)
	}
	return next
}

func toolsResolved(skill *plan.Skill, report *status.Report) condition {
	var missing []string
	reason := v1alpha1.ReasonInputNeeded
	for _, tool := range report.MissingTools {
		if tool.Skill == skill.Name {
			if tool.Reason != status.InputNeeded {
				reason = v1alpha1.ReasonToolMissing
			}
			missing = append(missing, fmt.Sprintf("tool %q of upstream %q: %s", tool.Tool, tool.Upstream, tool.Message))
		}
	}
	if len(missing) > 0 {
		return isFalse(reason, strings.Join(missing, "; "))
	}
	for _, call := range skill.Calls() {
		i := slices.IndexFunc(report.Upstreams, func(u status.Upstream) bool { return u.Name == call.Upstream })
		switch {
		case i < 0:
			return notObserved
		case !report.Upstreams[i].Listed:
			return condition{metav1.ConditionUnknown, v1alpha1.ReasonUpstreamUnavailable,
				fmt.Sprintf("upstream %q has not listed its tools: %s", call.Upstream, report.Upstreams[i].Message)}
		}
	}
	return isTrue(v1alpha1.ReasonResolved, "the tool servers have every tool that the skill calls")
}

func (s statuses) forPlaybook(playbook *v1alpha1.Playbook) v1alpha1.PlaybookStatus {
	next := v1alpha1.PlaybookStatus{Observed: *playbook.Status.Observed.DeepCopy(), Tasks: count(playbook.Spec.Tasks)}
	s.setAcceptedAndReady(&next.Observed, v1alpha1.KindPlaybook, playbook, readyServing)
	if s.Plan == nil {
		return next
	}
	if source := cmp.Or(s.Plan.AuditPlan, s.Plan); source.PlaybookByName[playbook.Name] != nil {
		if s.Plan.PlaybookByName[playbook.Name] != nil {
			source = s.Plan
		}
		next.OpensBy = opensBy(source, source.PlaybookByName[playbook.Name])
		next.Auditing = s.auditing(v1alpha1.KindPlaybook, playbook.Name, playbook.Status.Auditing)
	}
	return next
}

// auditing returns an object's audit status. It keeps the last count while the gateway reports none.
func (s statuses) auditing(kind, name string, last v1alpha1.Auditing) v1alpha1.Auditing {
	object := kind + "/" + name
	if s.Plan.AuditPlan == nil || !s.Plan.AuditPlan.Auditing[object] {
		return v1alpha1.Auditing{Enforcement: v1alpha1.EnforcementEnforce}
	}
	if s.report != nil && s.report.WouldRefuse != nil {
		last.WouldRefuse = new(s.report.WouldRefuse[object])
	}
	return v1alpha1.Auditing{Enforcement: v1alpha1.EnforcementAudit, WouldRefuse: last.WouldRefuse}
}

func opensBy(station *plan.Plan, playbook *plan.Playbook) string {
	triggers := []string{"start"}
	for _, opened := range station.PlaybooksByEvent {
		if slices.Contains(opened, playbook) {
			triggers = append(triggers, "event")
			break
		}
	}
	if slices.ContainsFunc(station.Skills, func(skill *plan.Skill) bool { return skill.AutoTrigger == playbook }) {
		triggers = append(triggers, "autoTrigger")
	}
	if playbook.OpensByWhen() {
		triggers = append(triggers, "when")
	}
	if playbook.OpensByModel() && !playbook.Audit {
		triggers = append(triggers, "model")
	}
	return strings.Join(triggers, ",")
}

// setAcceptedAndReady sets those two conditions. serving is the value of Ready if the gateway has
// loaded this generation.
func (s statuses) setAcceptedAndReady(observed *v1alpha1.Observed, kind string, object metav1.Object, serving condition) {
	observed.ObservedGeneration = object.GetGeneration()
	id := objectID{kind, object.GetName()}
	if refusals := s.refusals[id]; len(refusals) > 0 {
		refused := isFalse(string(refusals[0].Code), describe(refusals))
		setCondition(observed, v1alpha1.ConditionAccepted, refused)
		setCondition(observed, v1alpha1.ConditionReady, refused)
		return
	}
	setCondition(observed, v1alpha1.ConditionAccepted, isTrue(v1alpha1.ReasonCompiled, describe(s.warnings[id])))

	was, _ := currentCondition(observed, v1alpha1.ConditionReady)
	switch {
	case !s.inBundle(object) && len(s.Findings.Refusals) > 0:
		serving = isFalse(v1alpha1.ReasonHeldBack, "this generation is not served because "+s.firstRefusal())
	case s.runtime.status == metav1.ConditionFalse:
		serving = s.runtime
	case !s.loaded && was.status != metav1.ConditionTrue:
		// An object that is Ready stays Ready while the gateway loads a change to another object.
		serving = isFalse(v1alpha1.ReasonLoading, "a gateway has not loaded this generation yet")
	}
	setCondition(observed, v1alpha1.ConditionReady, serving)
}

func (s statuses) inBundle(object metav1.Object) bool {
	return s.bundled[object.GetUID()] == object.GetGeneration()
}

// firstRefusal describes one object that prevents the station from compiling. The last good bundle is also
// served while a valid change is debounced, and then nothing is refused.
func (s statuses) firstRefusal() string {
	if len(s.Findings.Refusals) == 0 {
		return "the latest change is delayed, so that the rest of it can arrive"
	}
	first := s.Findings.Refusals[0]
	return fmt.Sprintf("%s %q is refused with %s", first.Kind, first.Name, first.Code)
}

func describe(findings []compiler.Finding) string {
	lines := make([]string, len(findings))
	for i, f := range findings {
		lines[i] = fmt.Sprintf("%s at %s: %s", f.Code, f.Path, f.Message)
	}
	return strings.Join(lines, "\n")
}

func count[T any](list []T) int32 { return int32(len(list)) } //nolint:gosec // The schema and the compiler limit the length of these lists.
