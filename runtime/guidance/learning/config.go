package learning

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/similarity"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/embeddings"
	"convoy.dev/convoy/runtime/protocol"
)

func skills(p *plan.Plan) []similarity.Candidate {
	candidates := make([]similarity.Candidate, len(p.Skills))
	for i, skill := range p.Skills {
		candidates[i] = similarity.Candidate{Name: skill.Name, Descriptions: []string{skill.Cognitive.Objective}, Examples: skill.Cognitive.Examples}
	}
	return candidates
}

// config holds a plan and the values that learning derives from it. It is immutable.
type config struct {
	*plan.Plan
	limits   ModeLimits
	settings calibration.Settings
	// embedder is nil unless the plan has an embeddings server.
	embedder  *embeddings.Client
	playbooks *Target
	choices   []*Target
	byDoor    map[calibration.Door]*Target
	// skillKey is a fingerprint of all the inputs of the skills' model.
	skillKey string
	// choicesKey is a fingerprint of the keys of all choices. It is empty if there are none.
	choicesKey string
}

func newConfig(p *plan.Plan, limits ModeLimits, embedder *embeddings.Client) *config {
	c := &config{
		Plan: p, limits: limits, settings: calibration.SettingsOf(p.Spec.Calibration), embedder: embedder,
		playbooks: playbookTarget(p), choices: choiceTargets(p), byDoor: map[calibration.Door]*Target{},
		skillKey: fingerprint(skills(p), embeddingsServer(p)),
	}
	for _, t := range c.targets() {
		for _, door := range t.doors {
			c.byDoor[door] = t
		}
	}
	for _, t := range c.choices {
		c.choicesKey = fingerprint(c.choicesKey, t.key)
	}
	return c
}

// targets returns the playbooks, followed by the choices.
func (c *config) targets() []*Target { return append([]*Target{c.playbooks}, c.choices...) }

// sameModels reports whether the two plans have the same models, apart from that of the skills.
func (c *config) sameModels(other *config) bool {
	return c.playbooks.key == other.playbooks.key && c.choicesKey == other.choicesKey
}

func embeddingsServer(p *plan.Plan) []string {
	if spec := p.Spec.Ranker.Embeddings; spec != nil {
		return []string{spec.URL, spec.Model}
	}
	return nil
}

// eligible returns the playbooks or the methods of the current plan that are candidates for a stored decision.
func (c *config) eligible(d *protocol.Decision) []string {
	var names []string
	if d.Door != calibration.Write {
		names = slices.Clone(c.byDoor[d.Door].names)
	} else if skill := c.SkillByName[d.Skill]; skill != nil {
		names = activation.Names(skill.Playbooks)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		_, excluded := slices.BinarySearch(d.Excluded, name)
		return excluded
	})
}

func fingerprint(parts ...any) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(parts); err != nil {
		panic(err) // The parts are strings and finite numbers, which always encode.
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
