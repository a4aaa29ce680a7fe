package patterns

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
)

// Suggestion is a playbook that was mined from the traffic.
type Suggestion struct {
	Name string `json:"name"`
	// YAML is one new Playbook in audit mode, which loads beside the station's other objects.
	YAML string `json:"yaml"`
	// SeenIn counts the rooms that follow the procedure.
	SeenIn int `json:"seenIn"`
	// Rooms counts the rooms that were replayed, whatever they did. With no replay, it is the same as SeenIn.
	Rooms int `json:"rooms"`
	// Figure is nil if there was nothing to replay.
	*Figure
}

// Figure is what a replay has shown about a suggestion.
type Figure struct {
	// Refused counts the rooms that the playbook would have newly refused, if it had been enforced.
	Refused   int `json:"refused"`
	NotJudged int `json:"notJudged"`
	// WouldRefuse is Refused as a share of Rooms. It is nil if no room could be judged.
	WouldRefuse *float64 `json:"wouldRefuse,omitempty"`
	// Since is the time of the first event, if the rooms were a station's most recent ones.
	Since time.Time `json:"since,omitzero"`
}

// Suggest mines playbooks from all of a station's patterns, including rare ones. Patterns have no arguments and
// cannot be replayed, so these suggestions have no subject and no figure.
func Suggest(served *plan.Plan, counted []Pattern) []Suggestion {
	traffic, suggestions := NewTraffic(served), []Suggestion{}
	traffic.AddCounted(counted)
	for _, proposal := range traffic.Proposals() {
		for _, playbook := range proposal.Variants {
			if compiled, _ := compiler.Compile(InputWith(served, playbook)); compiled != nil {
				suggestions = append(suggestions, Suggestion{SeenIn: proposal.SeenIn, Rooms: proposal.SeenIn}.With(served, playbook))
				break
			}
		}
	}
	return suggestions
}

// With returns the suggestion with the name and the text of a playbook. The text has its numbers in a comment.
func (s Suggestion) With(served *plan.Plan, playbook v1alpha1.Playbook) Suggestion {
	comment := []string{fmt.Sprintf("Seen in %d rooms.", s.SeenIn)}
	switch {
	case s.Figure == nil:
		comment[0] += " Nothing was replayed, so there is no telling what it would have refused."
	case s.WouldRefuse == nil:
		comment[0] += fmt.Sprintf(" None of the %d rooms that were replayed could be judged.", s.Rooms)
	default:
		comment[0] += fmt.Sprintf(" If enforced, it would have refused %d of the %d rooms that were replayed.", s.Refused, s.Rooms)
		if s.NotJudged > 0 {
			comment = append(comment, fmt.Sprintf("It may have refused more, because %d of them could not be judged.", s.NotJudged))
		}
	}
	comment = append(comment, "In audit mode it refuses nothing. To enforce it, remove enforcement: audit.")
	if served.Spec.Rooms.Fallback == v1alpha1.FallbackStateless {
		comment = append(comment, "Each call of its skills must then name a room.")
	}
	s.Name, s.YAML = playbook.Name, "# "+strings.Join(comment, "\n# ")+"\n"+document(playbook)
	return s
}

func document(playbook v1alpha1.Playbook) string {
	metadata := map[string]string{"name": playbook.Name}
	if playbook.Namespace != metav1.NamespaceDefault { // Files without a namespace get the default one.
		metadata["namespace"] = playbook.Namespace
	}
	// The detour through JSON keeps the fields in the order of their types, with each task's name first.
	encoded := exactjson.Encode(map[string]any{"apiVersion": v1alpha1.GroupVersion.String(), "kind": v1alpha1.KindPlaybook, "metadata": metadata, "spec": playbook.Spec})
	var root yaml.Node
	err := yaml.Unmarshal(encoded, &root)
	restyle(&root, "")
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	if encoder.SetIndent(2); err != nil || encoder.Encode(&root) != nil || encoder.Close() != nil {
		panic("a playbook that compiles does not encode")
	}
	return text.String()
}

// isAmbiguous matches what YAML 1.1, which kubectl reads, may not take as a string.
var isAmbiguous = regexp.MustCompile(`^(?i:y|yes|n|no|on|off)$|^[^A-Za-z$]`)

// restyle turns parsed JSON into YAML as a person would write it.
func restyle(node *yaml.Node, field string) {
	if field != "after" && field != "subject" && (node.Kind != yaml.ScalarNode || !isAmbiguous.MatchString(node.Value)) {
		node.Style = 0
	}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && child.Kind != yaml.ScalarNode {
			restyle(child, node.Content[i-1].Value)
		} else {
			restyle(child, "")
		}
	}
}
