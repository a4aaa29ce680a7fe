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

// Suggestion is a playbook that the traffic shows.
type Suggestion struct {
	Name string `json:"name"`
	// YAML has the Playbook, and each Skill that changes with it, whole. The station compiles with them.
	YAML  string `json:"yaml"`
	Rooms int    `json:"rooms"`
	// WouldRefuse is the share of those rooms that it would have refused.
	WouldRefuse float64 `json:"wouldRefuse"`
}

// Suggest mines the counted patterns of a station, rare ones included. Those of the most rooms come first.
func Suggest(served *plan.Plan, counted []Pattern) []Suggestion {
	station := cmp.Or(served.AuditPlan, served)
	e := editor{station: station, taken: map[string]bool{}, uses: map[string]int{}, kinds: skillKinds{
		isWrite:     func(name string) bool { return station.SkillByName[name] != nil && station.SkillByName[name].IsWrite() },
		isImmediate: func(name string) bool { return station.SkillByName[name].Immediate },
	}}
	trails := trailsOf(counted)
	e.all = tallyOf(trails)
	var procedures []procedure
	for _, own := range cut(trails, e.kinds.isWrite, nil, true) {
		if p := mine(own, e.kinds); len(p.tasks) > 0 {
			procedures = append(procedures, p)
			for _, skill := range p.skills() {
				e.uses[skill]++
			}
		}
	}
	slices.SortStableFunc(procedures, func(a, b procedure) int { return cmp.Compare(b.rooms, a.rooms) })
	suggestions := []Suggestion{}
	for i := 0; i < len(procedures) && len(suggestions) < maxSuggestions; i++ {
		if suggestion, worthIt := e.suggest(&procedures[i]); worthIt {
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

// editor writes procedures as changes to a station.
type editor struct {
	station *plan.Plan
	kinds   skillKinds
	all     tally
	// taken holds the names of earlier suggestions, and uses how many procedures have each skill.
	taken map[string]bool
	uses  map[string]int
}

func (e *editor) suggest(p *procedure) (_ Suggestion, worthIt bool) {
	playbook := v1alpha1.Playbook{ObjectMeta: metav1.ObjectMeta{Name: e.nameFor(p)}, Spec: v1alpha1.PlaybookSpec{Station: e.station.Name, Tasks: writeTasks(p)}}
	var changed []v1alpha1.Skill
	dependsOn, opens := map[string][]string{}, false
	for _, name := range p.skills() {
		spec := e.station.SkillByName[name].Spec.DeepCopy()
		for _, read := range readsBefore(e.all, name, func(read string) bool { return e.station.SkillByName[read] != nil && !e.kinds.isWrite(read) }) {
			if !slices.Contains(spec.DependsOn, read) {
				spec.DependsOn, dependsOn[name] = append(spec.DependsOn, read), append(dependsOn[name], read)
			}
		}
		// A skill that other procedures have too cannot say which of them to open.
		triggers := spec.AutoTrigger == "" && e.uses[name] == 1
		if triggers {
			spec.AutoTrigger, opens = playbook.Name, true
		}
		if triggers || len(dependsOn[name]) > 0 {
			changed = append(changed, v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: *spec})
		}
	}
	if !opens || len(p.skills()) == 1 && len(dependsOn) == 0 || !e.compiles(playbook, changed) {
		return Suggestion{}, false
	}
	e.taken[playbook.Name] = true
	refused := 0
	for _, t := range p.trails {
		if p.refuses(t.skills, dependsOn, e.kinds) {
			refused += t.rooms
		}
	}
	text := fmt.Sprintf("# Seen in %d rooms, of which this would have refused %d. Give it a goal. To try it first, add enforcement: audit.\n", p.rooms, refused) +
		e.document(v1alpha1.KindPlaybook, playbook.Name, playbook.Spec)
	for _, skill := range changed {
		text += "---\n# This replaces the Skill of that name.\n" + e.document(v1alpha1.KindSkill, skill.Name, skill.Spec)
	}
	return Suggestion{playbook.Name, text, p.rooms, math.Round(1000*share(refused, p.rooms)) / 1000}, true
}

// nameFor names a procedure after its last required task, which is what it is for.
func (e *editor) nameFor(p *procedure) string {
	purpose := p.tasks[0].skills[0]
	for _, task := range p.tasks {
		if task.required && e.uses[task.skills[0]] == 1 {
			purpose = task.skills[0]
		}
	}
	name := taskName(purpose) + "-procedure"
	for n := 2; e.taken[name] || e.station.PlaybookByName[name] != nil; n++ {
		name = fmt.Sprintf("%s-procedure-%d", taskName(purpose), n)
	}
	return name
}

func taskName(skill string) string {
	return strings.TrimRight(strings.ReplaceAll(skill[:min(len(skill), 50)], ".", "-"), "-")
}

func writeTasks(p *procedure) []v1alpha1.Task {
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
		var written v1alpha1.Task
		if len(t.skills) == 1 {
			written.Name, written.Skill = unique(taskName(t.skills[0])), t.skills[0]
		} else {
			written.Name = unique(taskName(strings.Join(t.skills, "-or-")))
			for _, skill := range t.skills {
				written.OneOf = append(written.OneOf, v1alpha1.Method{Name: unique(taskName(skill)), Skill: skill})
			}
		}
		if !t.required {
			written.Required = new(false)
		}
		for _, earlier := range t.after {
			written.After = append(written.After, names[earlier])
		}
		names[t], tasks = written.Name, append(tasks, written)
	}
	return tasks
}

func (e *editor) compiles(playbook v1alpha1.Playbook, changed []v1alpha1.Skill) bool {
	in := compiler.Input{Station: &v1alpha1.Station{ObjectMeta: metav1.ObjectMeta{Name: e.station.Name}, Spec: e.station.Spec}, Skills: changed}
	in.Station.Spec.Auth = v1alpha1.Auth{} // It is no part of the change, and convoy run adds to it.
	for _, skill := range e.station.Skills {
		if !slices.ContainsFunc(changed, func(other v1alpha1.Skill) bool { return other.Name == skill.Name }) {
			in.Skills = append(in.Skills, v1alpha1.Skill{ObjectMeta: metav1.ObjectMeta{Name: skill.Name}, Spec: *skill.Spec})
		}
	}
	for _, other := range e.station.Playbooks {
		in.Playbooks = append(in.Playbooks, v1alpha1.Playbook{ObjectMeta: metav1.ObjectMeta{Name: other.Name}, Spec: *other.Spec})
	}
	in.Playbooks = append(in.Playbooks, playbook)
	compiled, _ := compiler.Compile(in)
	return compiled != nil
}

func (e *editor) document(kind, name string, spec any) string {
	metadata := map[string]string{"name": name}
	if e.station.Namespace != metav1.NamespaceDefault { // That is what files that name none are given.
		metadata["namespace"] = e.station.Namespace
	}
	text, err := yaml.Marshal(map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": kind, "metadata": metadata, "spec": spec})
	if err != nil {
		panic(err) // A spec that compiles is JSON.
	}
	return string(text)
}
