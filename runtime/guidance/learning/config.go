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
	"convoy.dev/convoy/runtime/guidance/ranker"
	"convoy.dev/convoy/runtime/protocol"
)

// Playbooks returns a plan's playbooks as candidates for the ranker.
func Playbooks(p *plan.Plan) []similarity.Candidate {
	candidates := make([]similarity.Candidate, len(p.Playbooks))
	for i, playbook := range p.Playbooks {
		candidates[i] = playbook.Candidate()
	}
	return candidates
}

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
	embedder *embeddings.Client
	// playbookKey and skillKey are fingerprints of all the inputs of the two models, except the labels.
	playbookKey, skillKey string
	// bandKey is a fingerprint of the settings that decide whether a score opens a playbook.
	bandKey string
}

func newConfig(p *plan.Plan, limits ModeLimits, embedder *embeddings.Client) *config {
	var server []string
	if spec := p.Spec.Ranker.Embeddings; spec != nil {
		server = []string{spec.URL, spec.Model}
	}
	opened := slices.DeleteFunc(slices.Clone(p.Playbooks), func(playbook *plan.Playbook) bool { return !playbook.OpensByModel() })
	return &config{
		Plan: p, limits: limits, settings: calibration.SettingsOf(p.Spec.Calibration), embedder: embedder,
		playbookKey: fingerprint(Playbooks(p), server, ranker.FormatVersion), skillKey: fingerprint(skills(p), server),
		bandKey: fingerprint(p.Spec.Guidance.Enforce, p.Spec.Guidance.Margin, activation.Names(opened)),
	}
}

// eligiblePlaybooks returns the playbooks of the current plan that are candidates for a stored decision.
func (s *config) eligiblePlaybooks(d *protocol.Decision) []string {
	playbooks := s.Playbooks
	if d.Door == calibration.Write {
		playbooks = nil
		if skill := s.SkillByName[d.Skill]; skill != nil {
			playbooks = skill.Playbooks
		}
	}
	return slices.DeleteFunc(activation.Names(playbooks), func(name string) bool {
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
