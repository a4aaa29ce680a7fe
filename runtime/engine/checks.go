package engine

import (
	"cmp"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// subject is what the checks are applied to: a call of a skill, or a line of the selection.
type subject struct {
	is    occasion
	skill *plan.Skill
	// line has no ID until it is added. For a read, or a call that shows offers, it only carries the arguments.
	line *journey.Line
	lock LockMode
	// progress is the open playbook's progress for the whole selection. If the line is new, it includes the line.
	progress *plan.Progress

	// nextCheck and nextGuard are where the checks resume after an action.
	nextCheck, nextGuard int
	// lookups has the subject's lookups and values. asShown has them as of the time at which its line was shown.
	lookups, asShown *lookups
	// ahead lists the earlier lines that share the call which is about to be made.
	ahead []*journey.Line
	// invoked is the result of the skill's invoke. For a write, response is its value.
	invoked  toolcall.Result
	response any
}

// occasion says why a subject is being checked. A subject can have several.
type occasion uint

const (
	readCall occasion = 1 << iota
	// stepRead is a read that the gateway makes for a step with onOpen.
	stepRead
	offersCall
	writeCall
	// pickedOffer is a new line from add_to_selection.
	pickedOffer
	// pendingLine is a line in the selection. It is also unsentLine if none of its calls can have arrived.
	pendingLine
	unsentLine
	// shownLine is a pending line whose blockers an answer lists. It is not being submitted.
	shownLine
	// lineToRetry is partly sent and has got an error. Its guards would be checked again before a retry.
	lineToRetry
	// resumedLine is an immediate line that has waited in the selection, and would now be sent on its own.
	resumedLine
	// lineToSend is about to be sent. It is also lineInSubmit if its submit has already begun.
	lineToSend
	lineInSubmit

	skillCall = readCall | offersCall | writeCall
	anyRead   = readCall | stepRead
	newLine   = writeCall | pickedOffer
)

type check struct {
	on  occasion
	run func(*Command, *subject) outcome
}

// checks lists every check of a call or a line, in order. The first one that refuses gives the code. The
// checks on pendingLine, unsentLine and shownLine ask for no action, because each answer lists the blockers again.
//
// Some entries do more than check. isNotARepeat may answer the call or resume an earlier line, the two
// openPlaybook entries may open a journey, the two readSteps entries make the gateway's own reads, and the invoke, the item and the values prepare the line for the later checks.
var checks []check

// The list is assigned in init because a repeat resumes a line, which leads back to the list.
func init() {
	checks = []check{
		{skillCall | stepRead | pickedOffer | pendingLine, callerMayUseSkill},
		{skillCall, argumentsAreValid},
		{writeCall, noPlaceholderIsWritten},
		{stepRead, stepArgumentsAreValid},
		{skillCall, hasRoomIfNeeded},
		{newLine, isNotARepeat},
		{newLine | resumedLine, noUnknownOutcome},
		{newLine, noEqualCallBlocks},
		{pendingLine, hasNotErrored},
		{unsentLine, lineIsNotStale},
		{readCall, openPlaybookByEvent},
		{newLine, readStepsBeforeWrite},
		{skillCall | stepRead | pickedOffer | unsentLine, dependenciesAreMet},
		{skillCall | stepRead | pickedOffer, skillGuardsHold},
		{skillCall | pickedOffer, openPlaybookForCall},
		{skillCall | stepRead | pickedOffer | unsentLine, rightPlaybookIsOpen},
		{newLine, readStepsForLine},
		{newLine, putOffUntilWaitEnds},
		{newLine, methodsAreScored},
		{anyRead | newLine | unsentLine, taskDependenciesAreMet},
		{newLine, replacedLineCanGo},
		{newLine | unsentLine, playbookAllowsLine},
		{newLine, selectionHasSpace},
		{readCall | newLine, taskGuardsHold},
		{unsentLine | lineToRetry, guardsWithoutLookupsHold},
		{skillCall | stepRead, invokeSucceeds},
		{skillCall | stepRead, factsCanBeRemembered},
		{writeCall, itemCanBeBuilt},
		{newLine, valuesCanBeComputed},
		{newLine | unsentLine, factsWouldNotChange},
		{writeCall, noEqualItemIsUnknown},
		{newLine, hostStillWaits},
		{pendingLine, bindingsAreUnambiguous},
		{pendingLine, lineIsApproved},
		{shownLine, guardsHoldWithKeptValues},
		{newLine | resumedLine, canBeSentAlone},
		{lineInSubmit, skipIfStillLocked},
		{lineToSend, guardsStillHold},
		{lineToSend, valuesAreUnchanged},
		{lineToSend, guardsHoldForShownValues},
		{lineToSend, factsWouldNotChange},
	}
}

// runChecks applies the checks to a subject, starting where it last stopped.
func (c *Command) runChecks(s *subject) outcome {
	for ; s.nextCheck < len(checks); s.nextCheck++ {
		if check := checks[s.nextCheck]; check.on&s.is != 0 {
			if outcome := check.run(c, s); outcome.stops() {
				return outcome
			}
		}
	}
	return proceed
}

func checkSubject(c *Command) outcome { return c.runChecks(c.subject) }

// pendingSubject prepares the checks of a line in the selection. A line that has started to be sent
// cannot be removed, so it skips the checks that only its removal could satisfy.
func (c *Command) pendingSubject(line *journey.Line, progress *plan.Progress) *subject {
	s := &subject{is: pendingLine, skill: c.state.SkillOf(line), line: line, progress: progress}
	if !line.Started() {
		s.is |= unsentLine
	}
	return s
}

// blockers lists everything that keeps the selection from being submitted, as far as that is known without a lookup.
// also is a further occasion of the lines.
func (c *Command) blockers(progress *plan.Progress, also occasion) (blockers []*refusal.Refusal) {
	pending, isExit := c.state.LinesToSubmit()
	// Pending immediate lines are sent as they would have been at first, without the required tasks.
	// Those tasks may themselves be waiting for them.
	if !isExit && !c.state.AllImmediate(pending) {
		blockers = c.state.MissingTasks(progress)
	}
	if len(pending) == 0 {
		return append(blockers, refusal.EmptySelection.With())
	}
	for _, line := range pending {
		s := c.pendingSubject(line, progress)
		s.is |= also
		blockers = append(blockers, c.blockersOf(s)...)
	}
	lines := c.state.Room.Lines
	if isExit {
		lines = c.state.LinesKeptByExit(pending)
	}
	if isExit && len(blockers) == 0 {
		if refused := c.state.CheckExit(lines); refused != nil {
			blockers = append(blockers, refused)
		}
	}
	return append(blockers, c.state.CheckSubmitGuards(lines, pending)...)
}

// blockersOf returns a line's first refusal. If that can only be answered with a retry, it adds what would refuse the retry.
func (c *Command) blockersOf(s *subject) []*refusal.Refusal {
	refused := c.runChecks(s).refused
	if refused == nil {
		return nil
	}
	refused.Line = cmp.Or(refused.Line, s.line.ID)
	if !refusal.LineErrored.HasCode(refused.Code) || !s.line.PartlySent() {
		return []*refusal.Refusal{refused}
	}
	if s.nextCheck++; c.state.NeedsGuards(s.line) {
		s.is |= lineToRetry
	}
	return append([]*refusal.Refusal{refused}, c.blockersOf(s)...)
}

func callerMayUseSkill(c *Command, s *subject) outcome {
	if s.skill == nil {
		return refuse(refusal.Withdrawn.With(s.line.Skill))
	}
	return refuse(c.state.CheckAccess(s.skill))
}

func hasRoomIfNeeded(c *Command, s *subject) outcome {
	if c.state.Roomless && c.state.Plan.NeedsRoom(s.skill) {
		return refuse(refusal.RoomNeeded.With(s.skill.Tool))
	}
	return proceed
}

func noUnknownOutcome(c *Command, s *subject) outcome {
	return refuse(c.state.CheckOutcomes(s.skill, s.line))
}

func noEqualCallBlocks(c *Command, _ *subject) outcome { return refuse(c.call.Blocked) }

func hasNotErrored(c *Command, s *subject) outcome { return refuse(c.state.CheckErrored(s.line)) }

func lineIsNotStale(c *Command, s *subject) outcome { return refuse(c.state.CheckStale(s.line)) }

func dependenciesAreMet(c *Command, s *subject) outcome {
	return refuse(c.state.CheckDependencies(s.skill, c.state.Room.Lines))
}

func taskDependenciesAreMet(c *Command, s *subject) outcome {
	if s.skill.Write != nil { // The task is about the skill's writes.
		return proceed
	}
	return refuse(c.state.CheckTaskDependencies(s.skill, s.line))
}

func rightPlaybookIsOpen(c *Command, s *subject) outcome {
	if s.is&anyRead != 0 {
		return refuse(c.state.Principal().CheckExclusive(s.skill, c.state.Playbook()))
	}
	return refuse(c.state.CheckActivation(s.skill))
}

func replacedLineCanGo(c *Command, s *subject) outcome {
	return refuse(c.state.CheckReplacement(s.line))
}

func playbookAllowsLine(c *Command, s *subject) outcome {
	if s.is&newLine != 0 {
		s.progress = c.state.ProgressOf(c.state.LinesWith(s.line))
	}
	return refuse(c.state.CheckPlaybookRules(s.progress, s.line))
}

func selectionHasSpace(c *Command, s *subject) outcome { return refuse(c.state.CheckCapacity(s.line)) }

func guardsWithoutLookupsHold(c *Command, s *subject) outcome {
	return refuse(c.state.CheckGuardsWithoutLookups(s.line, s.progress))
}

func guardsHoldWithKeptValues(c *Command, s *subject) outcome {
	return refuse(c.state.CheckGuardsWithKeptValues(s.line))
}

func bindingsAreUnambiguous(c *Command, s *subject) outcome {
	return refuse(c.state.CheckBindings(s.line, c.state.Room.Lines))
}

func factsWouldNotChange(c *Command, s *subject) outcome { return refuse(c.state.CheckFacts(s.line)) }

func lineIsApproved(c *Command, s *subject) outcome { return refuse(c.state.CheckApproval(s.line)) }

// canBeSentAlone applies to an immediate line the rules that a submit applies to the whole selection.
func canBeSentAlone(c *Command, s *subject) outcome {
	if s.is&newLine != 0 && !c.isSentAtOnce(s) {
		return proceed
	}
	lines := c.state.LinesWith(s.line)
	if s.is&newLine != 0 && c.state.IsProcedure() { // Its item, which is only known now, may make another task apply.
		if refused := c.state.CheckPlaybookRules(c.state.ProgressOf(lines), s.line); refused != nil {
			return refuse(refused)
		}
	}
	refused := cmp.Or(c.state.CheckPrerequisitesSent(s.line, lines), c.state.CheckBindings(s.line, lines))
	return refuse(cmp.Or(refused, cmp.Or(c.state.CheckSubmitGuards(lines, []*journey.Line{s.line})...)))
}
