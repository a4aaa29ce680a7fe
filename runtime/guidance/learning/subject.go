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

// Playbooks describes a plan's playbooks to the ranker.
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

// subject is a plan, as learning sees it. It never changes.
type subject struct {
	*plan.Plan
	Permit
	settings calibration.Settings
	// embedder is nil unless the plan names a server.
	embedder *embeddings.Client
	// ranked and skillsRanked name all that the two models are made from, but for labels.
	ranked, skillsRanked string
	// bands names what, besides a model, decides whether a decision would have opened a playbook.
	bands string
}

func newSubject(p *plan.Plan, permit Permit, embedder *embeddings.Client) *subject {
	var server []string
	if written := p.Spec.Ranker.Embeddings; written != nil {
		server = []string{written.URL, written.Model}
	}
	opened := slices.DeleteFunc(slices.Clone(p.Playbooks), func(playbook *plan.Playbook) bool { return !playbook.OpensByModel() })
	return &subject{
		Plan: p, Permit: permit, settings: calibration.SettingsOf(p.Spec.Calibration), embedder: embedder,
		ranked: fingerprint(Playbooks(p), server, ranker.FormatVersion), skillsRanked: fingerprint(skills(p), server),
		bands: fingerprint(p.Spec.Guidance.Enforce, p.Spec.Guidance.Margin, activation.Names(opened)),
	}
}

// field lists the playbooks that would take part in a stored decision today.
func (s *subject) field(d *protocol.Decision) []string {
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
		panic(err) // The parts are texts and finite numbers.
	}
	return hex.EncodeToString(hash.Sum(nil)[:12])
}
