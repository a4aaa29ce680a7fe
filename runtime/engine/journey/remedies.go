package journey

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// obstacle describes a refusal, or returns nil if there is none. Each of the helpers could remove it.
func (s obstacleSearch) obstacle(refused *refusal.Refusal, helpers []*plan.Skill) *protocol.Obstacle {
	if refused == nil {
		return nil
	}
	obstacle := &protocol.Obstacle{Code: refused.Code, Message: s.Say(refused.Sentence)}
	for _, helper := range helpers {
		way := s.wayToCall(helper)
		for _, tool := range way.CallFirst {
			obstacle.CallFirst = appendUnique(obstacle.CallFirst, tool)
		}
		obstacle.OpenFirst = cmp.Or(obstacle.OpenFirst, way.OpenFirst)
	}
	return obstacle
}

// wayToCall names the skill's tool if it can be called now, and otherwise what has to be done before that, if anything helps.
func (s obstacleSearch) wayToCall(skill *plan.Skill) (way protocol.Remedy) {
	if slices.Contains(s.path, skill) || !s.Caller.MayCall(skill) || s.checkPlaybookFor(skill) != nil || s.opensAnotherPlaybook(skill) || s.wouldRetry(skill) {
		return way
	}
	if pending := s.Room.Pending(); skill.Immediate && len(pending) > 0 && s.CheckSubmitGuards(s.Room.Lines, pending) != nil {
		return way
	}
	if s.beforeTrigger != nil && s.beforeTrigger.checkPlaybookFor(skill) != nil { // The write that would open the playbook comes too late.
		return protocol.Remedy{OpenFirst: s.Playbook().Name}
	}
	s.path = append(slices.Clip(s.path), skill)
	switch obstacle, hasPlace := s.findForCall(skill); {
	case !hasPlace:
		return way
	case obstacle != nil:
		return obstacle.Remedy
	default:
		return protocol.Remedy{CallFirst: []string{skill.Tool}}
	}
}

// wouldRetry reports whether a write is for a step whose last line was rejected or has failed.
func (s obstacleSearch) wouldRetry(skill *plan.Skill) bool {
	if s.progress == nil || len(s.Room.Journey.Setbacks) == 0 {
		return false
	}
	step, _ := s.methodThatTakes(skill)
	return step != nil && s.Room.Journey.Setbacks[step.Path] != ""
}

// opensAnotherPlaybook reports whether a write that came first would open a playbook other than the one of the search.
func (s obstacleSearch) opensAnotherPlaybook(skill *plan.Skill) bool {
	if s.beforeTrigger == nil || !skill.IsWrite() {
		return false
	}
	trigger, _ := s.beforeTrigger.Principal().TriggerFor(skill)
	return trigger.Playbook != nil && trigger.Playbook != s.Playbook()
}

// sourcesOfMissingFacts lists the reads that would provide a fact, an answer or a history which the room lacks.
func (s obstacleSearch) sourcesOfMissingFacts(reads []expression.Read) []*plan.Skill {
	isMissing := func(fact plan.Fact) bool {
		return s.Room.Memory[fact.Name] == nil && expression.UsesField(reads, expression.Memory, fact.Name)
	}
	return filter(s.Plan.Skills, func(skill *plan.Skill) bool {
		_, hasAnswered := s.Room.Answers[skill.Name]
		return !skill.IsWrite() && (slices.ContainsFunc(skill.Remember, isMissing) ||
			skill.AnswerIsRead && !hasAnswered && expression.UsesField(reads, expression.LastRead, skill.Name) ||
			skill.KeepsHistory && s.Room.History[skill.Name] == nil && expression.UsesField(reads, expression.History, skill.Name))
	})
}

func (s obstacleSearch) skillsToStart(task *plan.Task) (skills []*plan.Skill) {
	if step := s.startWith(s.progress, task); step != nil {
		for _, method := range s.methodsFor(s.progress, step) {
			skills = append(skills, method.Skill)
		}
	}
	return skills
}
