package patterns

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
)

const maxSuggestions = 20

// Suggestion is a playbook that was mined from the traffic.
type Suggestion struct {
	Name string `json:"name"`
	// YAML holds the Playbook and the full text of each Skill that must change. The station compiles with them.
	YAML  string `json:"yaml"`
	Rooms int    `json:"rooms"`
	// WouldRefuse is the share of those rooms that the playbook would have refused.
	WouldRefuse float64 `json:"wouldRefuse"`
}

// Suggest mines playbooks from all of a station's patterns, including rare ones. The suggestions that cover the
// most rooms come first.
func Suggest(served *plan.Plan, counted []Pattern) []Suggestion {
	station := cmp.Or(served.AuditPlan, served)
	s := suggester{station: station, taken: map[string]bool{}, uses: map[string]int{}, kinds: skillKinds{
		isWrite:     func(name string) bool { return station.SkillByName[name] != nil && station.SkillByName[name].IsWrite() },
		isImmediate: func(name string) bool { return station.SkillByName[name].Immediate },
	}}
	sequences := sequencesOf(counted)
	s.all = countRooms(sequences)
	var procedures []procedure
	for _, own := range partition(sequences, s.kinds.isWrite, nil, true) {
		if p := mine(own, s.kinds); len(p.tasks) > 0 {
			procedures = append(procedures, p)
			for _, skill := range p.skills() {
				s.uses[skill]++
			}
		}
	}
	slices.SortStableFunc(procedures, func(a, b procedure) int { return cmp.Compare(b.rooms, a.rooms) })
	suggestions := []Suggestion{}
	for i := 0; i < len(procedures) && len(suggestions) < maxSuggestions; i++ {
		if suggestion, ok := s.suggest(&procedures[i]); ok {
			suggestions = append(suggestions, suggestion)
		}
	}
	return suggestions
}

func (p *procedure) skills() (skills []string) {
	for _, task := range p.tasks {
		skills = append(skills, task.skills...)
	}
	return skills
}

// suggester turns procedures into changes to a station.
type suggester struct {
	station *plan.Plan
	kinds   skillKinds
	all     roomCounts
	// taken holds the names of earlier suggestions. uses counts the procedures that contain each skill.
	taken map[string]bool
	uses  map[string]int
}

func (s *suggester) suggest(p *procedure) (_ Suggestion, ok bool) {
	playbook := v1alpha1.Playbook{ObjectMeta: metav1.ObjectMeta{Name: s.nameFor(p)}, Spec: v1alpha1.PlaybookSpec{Station: s.station.Name, Tasks: taskSpecs(p)}}
	var changed []v1alpha1.Skill
	dependsOn, opens := map[string][]string{}, false
	for _, name := range p.skills() {
		spec := s.station.SkillByName[name].Spec.DeepCopy()
		for _, read := range readsBefore(s.all, name, func(read string) bool { return s.station.SkillByName[read] != nil && !s.kinds.isWrite(read) }) {
			if !slices.Contains(spec.DependsOn, read) {
				spec.DependsOn, dependsOn[name] = append(spec.DependsOn, read), append(dependsOn[name], read)
			}
		}
		// A skill that is in several procedures cannot be the trigger, since it does not say which one to open.
		triggers := spec.AutoTrigger == "" && s.uses[name] == 1
		if triggers {
			spec.AutoTrigger, opens = playbook.Name, true
		}
		if triggers || len(dependsOn[name]) > 0 {
			changed = append(changed, v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec})
		}
	}
	if !opens || len(p.skills()) == 1 && len(dependsOn) == 0 || !s.compiles(playbook, changed) {
		return Suggestion{}, false
	}
	s.taken[playbook.Name] = true
	refused := 0
	for _, t := range p.sequences {
		if p.refuses(t.skills, dependsOn, s.kinds) {
			refused += t.rooms
		}
	}
	text := fmt.Sprintf("# Seen in %d rooms. This playbook would have refused %d of them. Give it a goal. To try it first, add enforcement: audit.\n", p.rooms, refused) +
		s.document(v1alpha1.KindPlaybook, playbook.Name, playbook.Spec)
	for _, skill := range changed {
		text += "---\n# This replaces the Skill of that name.\n" + s.document(v1alpha1.KindSkill, skill.Name, skill.Spec)
	}
	return Suggestion{playbook.Name, text, p.rooms, math.Round(1000*share(refused, p.rooms)) / 1000}, true
}

// nameFor names a procedure after its last required task, which is usually its purpose.
func (s *suggester) nameFor(p *procedure) string {
	purpose := p.tasks[0].skills[0]
	for _, task := range p.tasks {
		if task.required && s.uses[task.skills[0]] == 1 {
			purpose = task.skills[0]
		}
	}
	name := taskName(purpose) + "-procedure"
	for n := 2; s.taken[name] || s.station.PlaybookByName[name] != nil; n++ {
		name = fmt.Sprintf("%s-procedure-%d", taskName(purpose), n)
	}
	return name
}

func taskName(skill string) string {
	return strings.TrimRight(strings.ReplaceAll(skill[:min(len(skill), 50)], ".", "-"), "-")
}

func taskSpecs(p *procedure) []v1alpha1.Task {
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
		var spec v1alpha1.Task
		if len(t.skills) == 1 {
			spec.Name, spec.Skill = unique(taskName(t.skills[0])), t.skills[0]
		} else {
			spec.Name = unique(taskName(strings.Join(t.skills, "-or-")))
			for _, skill := range t.skills {
				spec.OneOf = append(spec.OneOf, v1alpha1.Method{Name: unique(taskName(skill)), Skill: skill})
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

func (s *suggester) compiles(playbook v1alpha1.Playbook, changed []v1alpha1.Skill) bool {
	in := compiler.Input{Station: &v1alpha1.Station{ObjectMeta: metav1.ObjectMeta{Name: s.station.Name}, Spec: s.station.Spec}, Skills: changed}
	in.Station.Spec.Auth = v1alpha1.Auth{} // Auth is not part of the change, and convoy run modifies it.
	for _, skill := range s.station.Skills {
		if !slices.ContainsFunc(changed, func(other v1alpha1.Skill) bool { return other.Name == skill.Name }) {
			in.Skills = append(in.Skills, v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: skill.Name}, Spec: *skill.Spec})
		}
	}
	for _, other := range s.station.Playbooks {
		in.Playbooks = append(in.Playbooks, v1alpha1.Playbook{ObjectMeta: metav1.ObjectMeta{Name: other.Name}, Spec: *other.Spec})
	}
	in.Playbooks = append(in.Playbooks, playbook)
	compiled, _ := compiler.Compile(in)
	return compiled != nil
}

func (s *suggester) document(kind, name string, spec any) string {
	metadata := map[string]string{"name": name}
	if s.station.Namespace != metav1.NamespaceDefault { // Files without a namespace get the default one.
		metadata["namespace"] = s.station.Namespace
	}
	text, err := yaml.Marshal(map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": metadata, "spec": spec})
	if err != nil {
		panic(err) // A spec that compiles always encodes.
	}
	return string(text)
}
