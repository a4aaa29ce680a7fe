// Package decide makes the controller's two decisions about a station: which bundle to serve, and in
// which mode. Its functions do no I/O, read no clock and do not modify their arguments.
package decide

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Choice is what a station's gateway should serve.
type Choice struct {
	// Findings are about the current objects, even when Bundle holds older ones.
	Findings compiler.Report
	// Bundle and Plan are nil if there is nothing to serve.
	Bundle   *bundle.Bundle
	Plan     *plan.Plan
	Revision string
}

// Choose returns the current objects if they all compile and fit in a bundle, and otherwise the
// result of Fallback. A station is never served in part, because dropping a broken playbook would
// leave its writes ungoverned. lastGood is the stored bundle, or nil if there is none.
func Choose(in compiler.Input, lastGood *bundle.Bundle) Choice {
	compiled, findings := compiler.Compile(in)
	if in.Station == nil {
		return Choice{Findings: findings}
	}
	if len(findings.Refusals) == 0 {
		current := bundle.New(in)
		findings.Refusals = current.SizeRefusals(v1alpha1.KindStation, in.Station.Name)
		if len(findings.Refusals) == 0 {
			return Choice{findings, current, compiled, current.Revision()}
		}
	}
	return Fallback(in, lastGood, findings)
}

// Fallback returns the last good bundle, with only those changes from in that take permissions away.
// It returns no bundle if lastGood is nil or no longer compiles. in must have a Station.
func Fallback(in compiler.Input, lastGood *bundle.Bundle, findings compiler.Report) Choice {
	if lastGood == nil {
		return Choice{Findings: findings}
	}
	if slices.ContainsFunc(findings.Refusals, refusesAuth) {
		in.Skills = nil // An invalid auth might not exclude the callers that it was meant to, so withdraw every skill.
	}
	restricted := restrict(lastGood, in)
	if compiled, report := compiler.Compile(restricted.Input()); len(report.Refusals) == 0 {
		return Choice{findings, restricted, compiled, restricted.Revision()}
	}
	return Choice{Findings: findings}
}

// restrict returns a copy of lastGood with the changes from in that only take permissions away.
func restrict(lastGood *bundle.Bundle, in compiler.Input) *bundle.Bundle {
	b := *lastGood
	// Callers must pass both the old and the new auth. The new auth alone could admit a new caller
	// under old rules that were not written for that caller.
	b.PendingAuth = &in.Station.Spec.Auth
	if equality.Semantic.DeepEqual(in.Station.Spec.Auth, lastGood.Station.Spec.Auth) {
		b.PendingAuth = nil
	}
	b.Station.Spec.Guidance.MaxMode = string(calibration.Lower(maxMode(&lastGood.Station), maxMode(in.Station)))
	b.Station.Spec.Calibration.Promotion = stricterPromotion(lastGood.Station.Spec.Calibration.Promotion, in.Station.Spec.Calibration.Promotion)

	active := map[string]bool{}
	for _, skill := range in.Skills {
		active[skill.Name] = !skill.Spec.Suspend
	}
	b.Skills = slices.Clone(lastGood.Skills)
	for i, skill := range b.Skills {
		b.Skills[i].Spec.Suspend = skill.Spec.Suspend || !active[skill.Name]
	}
	return &b
}

func refusesAuth(refusal compiler.Finding) bool {
	return refusal.Kind == v1alpha1.KindStation && strings.HasPrefix(refusal.Path, "spec.auth")
}

// stricterPromotion returns the later of a and b in the order unchecked, automatic, approved.
func stricterPromotion(a, b string) string {
	if calibration.Promotion(a) == calibration.Unchecked || calibration.Promotion(b) == calibration.Approved {
		return b
	}
	return a
}

func maxMode(station *v1alpha1.Station) calibration.Mode {
	return calibration.Mode(station.Spec.Guidance.MaxMode)
}
