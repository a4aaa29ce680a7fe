package compiler

import (
	"slices"

	"convoy.dev/convoy/internal/similarity"
)

func alikeGoals(s *station) {
	candidates := make([]similarity.Candidate, len(s.playbooks))
	for i, p := range s.playbooks {
		candidates[i] = p.Candidate()
	}
	for _, pair := range similarity.Alike(candidates) {
		s.playbookByName[pair[1]].at.field("goal").warn(AlikeGoals,
			"the ranker cannot distinguish %q from %q, so it could only suggest both: describe the difference in this playbook's goal, intent and examples", pair[1], pair[0])
	}
}

func startOnly(p *playbook) {
	if a := p.spec.Activation; !p.triggered && len(a.Events) == 0 && a.When == "" && a.Intent == "" {
		p.at.field("activation").warn(StartOnly,
			"only start_playbook opens %q, so an agent can make its writes without opening it: give it an intent, a when or an event, or name it in a skill's autoTrigger", p.Name)
	}
}

// triggerShadowed warns about a write that would open another playbook. It also sets ShadowsTrigger, which stops
// the model from opening this playbook.
func triggerShadowed(p *playbook) {
	var warned []*skill
	for _, m := range p.methods {
		k := m.skill
		if k == nil || !k.IsWrite() {
			continue
		}
		other, how := k.trigger, "autoTrigger"
		if other == nil || other == p {
			other, how = find(k.opensByWhen, func(other *playbook) bool { return other != p }), "when"
		}
		if other != nil && !slices.Contains(warned, k) {
			warned, p.ShadowsTrigger = append(warned, k), true
			m.at.field("skill").warn(TriggerShadowed,
				"%q would open %q by %s, but inside %q that playbook's rules do not apply: repeat them here, or move them to the skill", k.Name, other.Name, how, p.Name)
		}
	}
}

// orderAvoidable warns about an order that an agent can bypass. It applies to playbooks that the agent's own calls
// or requests open. The model might not open a playbook that has only an intent, and never does in observe mode.
func orderAvoidable(p *playbook) {
	if a := p.spec.Activation; !p.triggered && (a.Intent == "" || len(a.Events) > 0) {
		return
	}
	for _, t := range p.tasks {
		w := find(t.waits, func(w *wait) bool { return w.cause == byAfter || w.cause == byBinding })
		if w == nil {
			continue
		}
		if unrestricted := t.findSkill(func(k *skill) bool { return k.trigger != p && !k.exclusive }); unrestricted != nil {
			w.at.warn(OrderAvoidable,
				"%q waits for %q, but its skill %q can be called outside the playbook: give it autoTrigger: %s, or list it in exclusiveSkills", t.Name, w.target.Name, unrestricted.Name, p.Name)
		}
	}
}

func immediateUnordered(p *playbook) {
	if p.looped {
		return
	}
	for _, t := range p.tasks {
		if t.findSkill((*skill).isImmediate) == nil {
			continue
		}
		unordered := find(p.tasks, func(other *task) bool {
			return other != t && other.Required && !p.order.reaches(t.index, other.index) && !p.order.reaches(other.index, t.index)
		})
		if unordered != nil {
			t.at.warn(ImmediateUnordered,
				"%q is immediate, so it can be sent without the required task %q: order them with after, or remove immediate from its skill", t.Name, unordered.Name)
		}
	}
}
