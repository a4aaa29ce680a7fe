package patterns

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
)

var firstSentence = regexp.MustCompile(`^(.{1,200}?)(\. |\.?$)|^.{0,200}`)

// playbook writes a procedure as a Playbook that needs no change to any other object, and refuses nothing yet.
func (m *miner) playbook(p *procedure, about subject) v1alpha1.Playbook {
	purpose := m.station.SkillByName[p.purpose()]
	return v1alpha1.Playbook{
		ObjectMeta: metav1.ObjectMeta{Namespace: m.station.Namespace, Name: m.nameAfter(purpose.Name)},
		Spec: v1alpha1.PlaybookSpec{
			Station: m.station.Name, Goal: goalOf(purpose), Enforcement: v1alpha1.EnforcementAudit,
			Activation: v1alpha1.Activation{When: "true"}, Tasks: taskSpecs(p, about),
		},
	}
}

// purpose returns the write that a procedure is usually for: its last required one, or else its first.
func (p *procedure) purpose() (skill string) {
	for _, task := range p.tasks {
		if !task.isRead && (task.required || skill == "") {
			skill = task.skills[0]
		}
	}
	return skill
}

// goalOf returns the first sentence of a skill's objective, which may be a tool's whole manual.
func goalOf(skill *plan.Skill) string {
	objective := strings.Join(strings.FieldsFunc(skill.Cognitive.Objective, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
	return strings.TrimRight(firstSentence.FindString(objective), ". ")
}

func (m *miner) nameAfter(write string) string {
	name := taskName(write) + "-procedure"
	for n := 2; m.station.PlaybookByName[name] != nil || m.names[name] != "" && m.names[name] != write; n++ {
		name = fmt.Sprintf("%s-procedure-%d", taskName(write), n)
	}
	m.names[name] = write
	return name
}

func taskName(skill string) string {
	return strings.TrimRight(strings.ReplaceAll(skill[:min(len(skill), 48)], ".", "-"), "-")
}

func taskSpecs(p *procedure, about subject) []v1alpha1.Task {
	names, used := map[*task]string{}, map[string]bool{}
	unique := func(name string) string {
		for n, base := 2, name; used[name]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		used[name] = true
		return name
	}
	var tasks []v1alpha1.Task
	for _, t := range p.tasks {
		spec := v1alpha1.Task{Name: unique(taskName(strings.Join(t.skills, "-or-")))}
		switch skill := t.skills[0]; {
		case t.isRead:
			spec.Read, spec.Subject = skill, about.of(skill)
		case len(t.skills) == 1:
			spec.Skill, spec.Subject = skill, about.of(skill)
		default:
			for _, method := range t.skills {
				spec.OneOf = append(spec.OneOf, v1alpha1.Method{Name: unique(taskName(method)), Skill: method, Subject: about.of(method)})
			}
		}
		if !t.required {
			spec.Required = new(false)
		}
		for _, earlier := range t.after {
			spec.After = append(spec.After, names[earlier])
		}
		names[t], tasks = spec.Name, append(tasks, spec)
	}
	return tasks
}

// of returns the subject of a skill's step, or nil.
func (s subject) of(skill string) v1alpha1.Values {
	if s.paths[skill] == "" {
		return nil
	}
	source := "$args"
	for name := range strings.SplitSeq(s.paths[skill], ".") {
		if strings.Contains(name, "-") {
			source += "['" + name + "']"
		} else {
			source += "." + name
		}
	}
	return v1alpha1.Values{s.variable(): {Raw: exactjson.Encode(source)}}
}

// InputWith returns the resources of a station, with more playbooks.
func InputWith(served *plan.Plan, added ...v1alpha1.Playbook) compiler.Input {
	served = cmp.Or(served.AuditPlan, served)
	meta := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: served.Namespace, Name: name} }
	in := compiler.Input{Station: &v1alpha1.Station{ObjectMeta: meta(served.Name), Spec: served.Spec}}
	in.Station.Spec.Auth.Tokens = nil // No playbook depends on them, and convoy run adds its own.
	for _, skill := range served.Skills {
		in.Skills = append(in.Skills, v1alpha1.Skill{ObjectMeta: meta(skill.Name), Spec: *skill.Spec})
	}
	for _, other := range served.Playbooks {
		in.Playbooks = append(in.Playbooks, v1alpha1.Playbook{ObjectMeta: meta(other.Name), Spec: *other.Spec})
	}
	in.Playbooks = append(in.Playbooks, added...)
	return in
}
