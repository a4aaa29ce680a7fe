package controllers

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

// choice is what a station's gateway should serve.
type choice struct {
	// findings are about the objects as they are now.
	findings compiler.Report
	// bundle is nil, and so is its plan, if there is nothing to serve.
	bundle   *bundle.Bundle
	plan     *plan.Plan
	revision string
}

// choose takes the station as a whole if it compiles, and else the last good bundle, less what has
// been withdrawn since. Dropping only a broken playbook would free the writes that it governs.
func choose(in compiler.Input, lastGood *bundle.Bundle) choice {
	compiled, findings := compiler.Compile(in)
	if in.Station == nil {
		return choice{findings: findings}
	}
	if len(findings.Refusals) == 0 {
		fresh := bundle.New(in)
		err := fresh.Fits()
		if err == nil {
			return choice{findings, fresh, compiled, fresh.Revision()}
		}
		findings.Refusals = []compiler.Finding{{
			Code: compiler.Invalid, Kind: v1alpha1.KindStation, Name: in.Station.Name, Path: "spec", Message: err.Error(),
		}}
	}
	return narrowed(in, lastGood, findings)
}

// narrowed takes the last good bundle, less what has been withdrawn since.
func narrowed(in compiler.Input, lastGood *bundle.Bundle, findings compiler.Report) choice {
	if lastGood == nil {
		return choice{findings: findings}
	}
	if slices.ContainsFunc(findings.Refusals, refusesAuth) {
		in.Skills = nil // A refused auth may not say whom it was written to shut out, so no skill is served.
	}
	held := withdrawn(lastGood, in)
	if compiled, report := compiler.Compile(held.Input()); len(report.Refusals) == 0 {
		return choice{findings, held, compiled, held.Revision()}
	}
	return choice{findings: findings}
}

// unserved is the choice once its bundle could not be stored.
func (c choice) unserved() choice { return choice{findings: c.findings} }

// withdrawn applies to the last good bundle whatever only takes rights away.
func withdrawn(lastGood *bundle.Bundle, in compiler.Input) *bundle.Bundle {
	held := *lastGood
	// The new auth alone could let a new caller in under the old rules, which were not written for them.
	if held.PendingAuth = &in.Station.Spec.Auth; equality.Semantic.DeepEqual(*held.PendingAuth, held.Station.Spec.Auth) {
		held.PendingAuth = nil
	}
	held.Station.Spec.Guidance.MaxMode = string(calibration.Lower(ceilingOf(&lastGood.Station), ceilingOf(in.Station)))
	held.Station.Spec.Calibration.Promotion = stricter(lastGood.Station.Spec.Calibration.Promotion, in.Station.Spec.Calibration.Promotion)

	offered := map[string]bool{}
	for _, skill := range in.Skills {
		offered[skill.Name] = !skill.Spec.Suspend
	}
	held.Skills = slices.Clone(lastGood.Skills)
	for i, skill := range held.Skills {
		held.Skills[i].Spec.Suspend = skill.Spec.Suspend || !offered[skill.Name]
	}
	return &held
}

func refusesAuth(refusal compiler.Finding) bool {
	return refusal.Kind == v1alpha1.KindStation && strings.HasPrefix(refusal.Path, "spec.auth")
}

// stricter returns the promotion that waits for more.
func stricter(a, b string) string {
	if calibration.Promotion(a) == calibration.Unchecked || calibration.Promotion(b) == calibration.Approved {
		return b
	}
	return a
}

func ceilingOf(station *v1alpha1.Station) calibration.Mode {
	return calibration.Mode(station.Spec.Guidance.MaxMode)
}
