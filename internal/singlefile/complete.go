package singlefile

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/scaffold"
)

// placeholderUpstream is the upstream that is added for a file that calls tools but names no tool server.
const placeholderUpstream = "tools"

// nameStation names the station. It defaults to the name in the file, and then to the file's own name.
func (im *importer) nameStation(name string) {
	stem, _, _ := strings.Cut(filepath.Base(im.file), ".")
	im.station.name = cmp.Or(name, scaffold.ObjectNames([]string{cmp.Or(im.station.written, stem)})[0])
	if name == "" && len(validation.IsDNS1035Label(im.station.name)) > 0 {
		im.station.name = scaffold.ObjectNames([]string{"station-" + im.station.name})[0]
	}
}

// rename gives each resource a valid Kubernetes name, and updates the references to it.
func (im *importer) rename() {
	skillName, playbookName := nameAll(im.skills), nameAll(im.playbooks)
	follow := func(r *resource, nameOf func(string) string, keys ...string) {
		for _, reference := range valuesAt(r.spec, keys...) {
			if reference.Kind == yaml.ScalarNode && reference.Value != "" {
				*reference = *textNode(nameOf(reference.Value))
			}
		}
	}
	renaming{skillName, skillName}.apply(im.station.spec, "")
	for _, skill := range im.skills {
		follow(skill, skillName, "dependsOn")
		follow(skill, playbookName, "autoTrigger")
		renaming{skillName, skillName}.apply(skill.spec, "")
	}
	for _, playbook := range im.playbooks {
		for _, key := range []string{"skill", "read"} {
			follow(playbook, skillName, "tasks", key)
			follow(playbook, skillName, "tasks", "oneOf", key)
		}
		follow(playbook, skillName, "tasks", "dependsOn")
		follow(playbook, skillName, "activation", "exclusiveSkills")
		follow(playbook, playbookName, "tasks", "playbook")
		renaming{im.sparingReadSteps(playbook, skillName), skillName}.apply(playbook.spec, "")
		if playbook.name != playbook.written {
			setDefault(playbook.spec, "goal", textNode(playbook.written))
			im.note("The playbook %q is now %s.", playbook.written, playbook.name)
		}
	}
}

// sparingReadSteps returns the renaming for a playbook's $read[...], which names a read step if the playbook has
// one of that name, and a skill otherwise. Steps keep their names.
func (im *importer) sparingReadSteps(playbook *resource, skillName func(string) string) func(string) string {
	lines := map[string]int{}
	for i, task := range valuesAt(playbook.spec, "tasks") {
		if name := get(task, "name"); name != nil && len(valuesAt(task, "read"))+len(valuesAt(task, "oneOf", "read")) > 0 {
			lines[name.Value] = playbook.lineOf(fmt.Sprintf("spec.tasks[%d]", i))
		}
	}
	return func(written string) string {
		if _, isStep := lines[written]; isStep {
			return written
		}
		name := skillName(written)
		if line, isStep := lines[name]; isStep {
			im.refuseLine(line, "$read[%s] would become $read[%s], which means this step: write that, or rename the step", written, name)
		}
		return name
	}
}

// nameAll names the resources. It returns a function that maps any reference to its new name, including a
// reference to another file.
func nameAll(resources []*resource) func(written string) string {
	written := make([]string, len(resources))
	for i, r := range resources {
		written[i] = r.written
	}
	names := scaffold.ObjectNames(written)
	for i, r := range resources {
		r.name = names[i]
	}
	return func(reference string) string {
		if i := slices.Index(written, reference); i >= 0 {
			return names[i]
		}
		if name := scaffold.ObjectNames([]string{reference})[0]; !slices.Contains(names, name) {
			return name
		}
		return reference // Let the compiler refuse it, so that it cannot resolve to the wrong resource.
	}
}

const skillReference = `\$(read|history)\[\s*["']?([^\]"']+?)["']?\s*\]`

var (
	// referenceInText matches $read[...] and $history[...]. A message's own apostrophes do not start a string.
	referenceInText = regexp.MustCompile(skillReference)
	// referenceInExpression also matches string literals, so that their contents are skipped.
	referenceInExpression = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|" + skillReference)
)

// renaming has the new name of what each variable names in its brackets.
type renaming struct{ read, history func(string) string }

// apply renames the skills in the expressions and the messages under a node.
func (r renaming) apply(node *yaml.Node, key string) {
	for i, inner := range node.Content {
		switch {
		case node.Kind == yaml.SequenceNode:
			r.apply(inner, "")
		case i%2 == 1:
			r.apply(inner, node.Content[i-1].Value)
		}
	}
	pattern := referenceInExpression
	switch {
	case (key == "message" || key == "text") && strings.Contains(node.Value, "$("):
		pattern = referenceInText
	case key != "check" && key != "when" && (!strings.HasPrefix(node.Value, "$") || strings.HasPrefix(node.Value, "$$")):
		return
	}
	node.Value = pattern.ReplaceAllStringFunc(node.Value, func(found string) string {
		switch parts := pattern.FindStringSubmatch(found); parts[1] {
		case "read":
			return "$read[" + r.read(parts[2]) + "]"
		case "history":
			return "$history[" + r.history(parts[2]) + "]"
		default:
			return found
		}
	})
}

// complete fills in what a resource needs and the single-file form may leave out.
func (im *importer) complete() {
	written := make([]string, len(im.skills))
	for i, skill := range im.skills {
		written[i] = skill.written
	}
	var callsTools bool
	for i, tool := range scaffold.ToolNames(written) {
		skill := im.skills[i]
		setDefault(skill.spec, "cognitive", newMapping())
		setDefault(get(skill.spec, "cognitive"), "objective", textNode(strings.ReplaceAll(skill.name, "-", " ")))
		if tool != compiler.DefaultToolName(skill.name) {
			setDefault(skill.spec, "toolName", textNode(tool))
		}
		callsTools = callsTools || slices.ContainsFunc([]string{"lookups", "invoke", "submit"}, func(key string) bool { return get(skill.spec, key) != nil })
	}
	for _, r := range slices.Concat(im.skills, im.playbooks) {
		setDefault(r.spec, "station", textNode(im.station.name))
	}
	if callsTools && get(im.station.spec, "upstreams") == nil {
		url := "http://" + placeholderUpstream + ":8080/mcp"
		server := mapping("name", textNode(placeholderUpstream))
		set(server, "mcp", mapping("url", textNode(url)))
		setDefault(im.station.spec, "upstreams", &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{server}})
		im.note("The file names no tool server, so a placeholder upstream %q was added, at %s: set its URL.", placeholderUpstream, url)
	}
}
