package harness

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
)

// changes are what a pull request may do to one of a station's skills, or to one of its playbooks.
var changes = []struct {
	name  string
	apply func(Random, *v1alpha1.SkillSpec, *v1alpha1.PlaybookSpec, compiler.Input)
}{
	{"a new guard", func(d Random, skill *v1alpha1.SkillSpec, _ *v1alpha1.PlaybookSpec, _ compiler.Input) {
		skill.Guards = slices.Insert(skill.Guards, 0, v1alpha1.Guard{Check: fmt.Sprintf("($args?.amount ?? 0) != %d", d(2)), Message: "no"})
	}},
	{"no guards", func(_ Random, skill *v1alpha1.SkillSpec, playbook *v1alpha1.PlaybookSpec, _ compiler.Input) {
		skill.Guards, skill.Lookups, playbook.SubmitGuards = nil, nil, nil
	}},
	{"a limit", func(d Random, skill *v1alpha1.SkillSpec, _ *v1alpha1.PlaybookSpec, _ compiler.Input) {
		skill.Limits = []v1alpha1.Limit{{Max: int32(1 + d(2)), Per: metav1.Duration{Duration: time.Hour}}}
	}},
	{"a dependency", func(d Random, skill *v1alpha1.SkillSpec, _ *v1alpha1.PlaybookSpec, in compiler.Input) {
		skill.DependsOn = append(skill.DependsOn, Pick(d, in.Skills).Name)
	}},
	{"staged for immediate", func(_ Random, skill *v1alpha1.SkillSpec, _ *v1alpha1.PlaybookSpec, _ compiler.Input) {
		skill.Immediate = !skill.Immediate
	}},
	{"no order", func(d Random, _ *v1alpha1.SkillSpec, playbook *v1alpha1.PlaybookSpec, _ compiler.Input) {
		playbook.Tasks[d(len(playbook.Tasks))].After = nil
	}},
	{"a new order", func(d Random, _ *v1alpha1.SkillSpec, playbook *v1alpha1.PlaybookSpec, _ compiler.Input) {
		task := &playbook.Tasks[d(len(playbook.Tasks))]
		task.After = append(task.After, Pick(d, playbook.Tasks).Name)
	}},
	{"every task required", func(_ Random, _ *v1alpha1.SkillSpec, playbook *v1alpha1.PlaybookSpec, _ compiler.Input) {
		for i := range playbook.Tasks {
			playbook.Tasks[i].Required = nil
		}
	}},
	{"a trigger", func(_ Random, _ *v1alpha1.SkillSpec, playbook *v1alpha1.PlaybookSpec, _ compiler.Input) {
		playbook.Activation.When = "true"
	}},
}

// changedStation returns the station with up to three changes, each of which leaves it valid. ok is false if none does.
func changedStation(d Random, station compiler.Input) (_ compiler.Input, description []string, ok bool) {
	for tries := 0; tries < 10 && len(description) < 3; tries++ {
		next := compiler.Input{Station: station.Station, Skills: slices.Clone(station.Skills), Playbooks: slices.Clone(station.Playbooks)}
		skill, playbook, change := &next.Skills[d(len(next.Skills))], &next.Playbooks[d(len(next.Playbooks))], Pick(d, changes)
		skill.Spec, playbook.Spec = *skill.Spec.DeepCopy(), *playbook.Spec.DeepCopy()
		if change.apply(d, &skill.Spec, &playbook.Spec, next); compile(next) != nil {
			station, description = next, append(description, fmt.Sprintf("%s (%s, %s)", change.name, skill.Name, playbook.Name))
		}
	}
	return station, description, len(description) > 0
}
