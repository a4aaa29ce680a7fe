package engine

import (
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/activation"
	"convoy.dev/convoy/runtime/protocol"
)

// showsRoom is false for an answer that is only a tool server's own result.
func (c *Command) showsRoom() bool {
	answer := &c.result.Answer
	return answer.Raw == nil || c.result.resume.guides || len(answer.Updates) > 0
}

// viewRoom evaluates the selection and the journey once. The room's lines and reads must not change after its first call.
func (c *Command) viewRoom() {
	t := c.state
	if c.view.Selection != nil {
		return
	}
	t.Retry, c.progress = nil, t.ProgressOf(t.Room.Lines)
	blockers := c.blockers(c.progress, shownLine)
	if c.submit.blocker != nil {
		blockers = append(blockers, c.submit.blocker)
	}
	c.view = protocol.View{Selection: t.ViewSelection(blockers), Journey: t.ViewJourney(c.progress)}
}

// noteWhatIsShown records the steps and the digest that the answer shows, so that later answers need not repeat them.
// get_selection always shows everything, so it need not write a room in which nothing was noted.
func (c *Command) noteWhatIsShown() {
	t, answer := c.state, &c.result.Answer
	if !c.showsRoom() || t.Roomless || c.putOff || c.call.Request.Tool == plan.GetSelection && t.Room.StepsShown+t.Room.DigestShown == "" {
		return
	}
	c.viewRoom()
	staged := ""
	if answer.Line != nil && answer.Line.State == protocol.Pending {
		staged = answer.Line.Task
	}
	c.result.StepsChanged = t.NoteStepsShown(c.view.Journey, staged) || c.result.StepsChanged || c.result.Repeated
	switch selection := c.view.Selection; {
	case answer.Refusal != nil:
		c.result.DigestIsKnown = selection.Digest == t.Room.DigestShown
	case len(selection.Blockers) == 0 && answer.Offers == nil && !c.result.ReadFailed:
		t.Room.DigestShown = selection.Digest
	}
}

// findWayOn adds what the next step needs to know about a submit, and about a skill that was refused or suggested.
func (c *Command) findWayOn() {
	t, answer := c.state, &c.result.Answer
	if playbook := t.PendingTrigger().Playbook; playbook != nil {
		c.result.OpensAtSubmit = playbook.Name
	}
	var skill *plan.Skill
	switch guidance := answer.Guidance; {
	case answer.Refusal != nil:
		skill = t.Plan.SkillByTool[c.call.Request.Tool]
	case guidance != nil && len(guidance.Candidates) > 0 && guidance.Candidates[0].Type == protocol.TypeSkill:
		skill = t.Plan.SkillByTool[guidance.Candidates[0].Name]
	}
	if skill == nil || t.Roomless || !t.Caller.MayCall(skill) {
		return
	}
	c.result.Obstacle = t.ObstacleTo(skill, c.progress)
	if t.Principal().CheckExclusive(skill, t.Playbook()) != nil {
		c.result.Opens, c.result.MayStart = activation.Names(t.Principal().Eligible(skill.ExclusiveTo)), t.CanOpenPlaybook()
	}
}
