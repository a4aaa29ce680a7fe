package procedures

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

const (
	agent = "agent"
	// longestCall is how long a call may wait for a step.
	longestCall = 20 * time.Second
)

// conversation plays moves in one room of the engine, and keeps the model's room in sync. It follows the engine's
// choices, and checks each of them.
type conversation struct {
	*toolServer
	*room
	name            string
	clock, openedAt moment
	tags            int
	// events counts the posted events that may still be pending.
	events int
	keys   map[string]string

	// failure is set from a failure that calls for an undo until the journey has ended.
	failure  *undoPlan
	undoings []*undoing
	// undone has the calls whose undo may not be sent again.
	undone map[string]bool
	// restarts is the journey that must now start afresh.
	restarts *journey
	// polledSince has the steps for which the gateway is repeating a read.
	polledSince map[place]time.Time
	// wasRead has the onOpen steps whose read has been tried.
	wasRead map[place]bool
	// notUndone counts the journeys that were left, and could not be undone.
	notUndone int
	tools     []string
}

// move describes what one command is allowed to do.
type move struct {
	starts *playbook
	// leaves is true if the caller asks to leave the journey, and ends if an admin or the clock ends it.
	leaves, ends bool
	// read is the agent's own read, until the tool server has received it.
	read *answer
	// write is the agent's new line, and removes the line that it wants to remove.
	write, removes   *line
	submits, settles bool
	// opened is true if the move has opened a journey, and judged once its write or its submit has been judged.
	opened, judged bool
	// sending lists the lines that may be sent, and faulted is true if a call of theirs was not.
	sending []*line
	faulted bool
	// failed is true if one of those faults is a failure for undoOn.
	failed bool
	// refusedBefore has the reasons to refuse the write in a journey that ended before the write was judged.
	refusedBefore harness.Reasons
	// unpredictable is true once the move has opened a journey for which the model cannot tell which reads count.
	unpredictable bool
}

func newConversation(server *toolServer, name string, d *stationModel, choices *chooser) *conversation {
	server.Logf("in the room %s", name)
	return &conversation{
		toolServer: server, name: name, room: &room{stationModel: d, choices: choices, readSkills: map[*skill]bool{}},
		keys: map[string]string{}, undone: map[string]bool{}, polledSince: map[place]time.Time{}, wasRead: map[place]bool{},
	}
}

// moveToNewRoom goes on in an empty room, and stops the gateway's work in the old one.
func (c *conversation) moveToNewRoom() {
	c.checkNoUndoIsOwed()
	c.Must(c.Engine().Reset(c.T.Context(), station.EndRequest{RoomKey: c.key(), Reason: "unpredictable"}))
	c.Must(c.Engine().RunDue(c.T.Context()))
	c.TakeEvents()
	tags := c.tags
	*c = *newConversation(c.toolServer, c.name+"+", c.stationModel, c.choices)
	c.tags = tags
	c.Reached["a conversation moves to a new room"]++
}

func (c *conversation) tick() moment {
	c.clock++
	return c.clock
}

func (c *conversation) caller() protocol.Caller {
	if c.isManager {
		return protocol.Caller{ID: agent, Groups: []string{manager}}
	}
	return protocol.Caller{ID: agent}
}

func (c *conversation) key() protocol.RoomKey { return protocol.RoomKey{Caller: agent, Room: c.name} }

func codeOf(answer protocol.Answer) string {
	if answer.Refusal == nil {
		return ""
	}
	return answer.Refusal.Code
}

// callTool calls a tool, and checks everything that happened during the call.
func (c *conversation) callTool(tool string, args any, m *move) protocol.Answer {
	encoded, _ := json.Marshal(args)
	engine := c.Engine()
	began := c.Now
	answer, err := engine.Call(c.T.Context(), protocol.Request{Caller: c.caller(), Room: c.name, Tool: tool, Arguments: encoded, Words: c.choices.words})
	c.Must(err)
	c.Reached.Count(codeOf(answer), answer.Refusal != nil)
	c.Logf("%s %s %s", tool, encoded, codeOf(answer))
	c.Require("CallsDoNotHang", c.Now.Sub(began) <= longestCall, "the call took %s", c.Now.Sub(began))
	if c.processEvents(m); m.unpredictable {
		c.moveToNewRoom()
		return c.getSelection()
	}
	c.compare(answer, m)
	if m.starts != nil && m.opened || m.sending != nil && !m.faulted || codeOf(answer) == "TaskWaiting" && m.write != nil {
		c.checkGatewayHasRead()
	}
	c.compareTools(answer)
	c.checkNextSteps(answer)
	c.dropLooseLines()
	return answer
}

func (c *conversation) processEvents(m *move) {
	for events := c.TakeEvents(); len(events) > 0; {
		if m.unpredictable { // Only the undo of the journey before it can still be checked.
			events = slices.DeleteFunc(events, func(e any) bool {
				d, ok := e.(*delivery)
				return !ok || !d.undo || m.opened && m.write != nil && d.args.Tag == m.write.Tag && !c.awaitsUndo(d.args.Tag)
			})
			if len(events) == 0 {
				return
			}
		}
		i := c.nextEvent(events, m)
		event := events[i]
		switch events = slices.Delete(events, i, i+1); e := event.(type) {
		case *delivery:
			c.checkDelivery(e, m)
		case protocol.LogEntry:
			if e.Room == c.name {
				c.checkLogEntry(e, m)
			}
		}
		c.Reached["a run is finished"] += c.finishRuns(c.clock)
		c.forgetEndedWaits()
	}
}

// nextEvent returns the index of the event to process. The engine stores the intent to write before it writes, but
// it may read before it has stored the log entries that explain the read.
func (c *conversation) nextEvent(events []any, m *move) int {
	if d, ok := events[0].(*delivery); !ok || d.call != "" || m.isOwnRead(d) || len(c.stepsThatAskFor(d, m)) > 0 {
		return 0
	}
	for i, event := range events {
		if d, ok := event.(*delivery); !ok {
			return i
		} else if d.call != "" {
			break
		}
	}
	return 0
}

func (c *conversation) checkDelivery(d *delivery, m *move) {
	said, _ := json.Marshal(d.response)
	c.Logf("    tool server: %s %s undo=%t %s%s: %s %s", d.skill, d.call, d.undo, d.args.Tag, d.args.ID, d.state, said)
	if d.call == "" {
		c.checkRead(d, m)
		return
	}
	owner := fmt.Sprint(d.args.Tag, d.call, d.undo)
	c.Require("KeysAreUnique", d.key != "" && (c.keys[d.key] == "" || c.keys[d.key] == owner), "the key %q was already used by %s", d.key, c.keys[d.key])
	if c.keys[d.key] = owner; d.undo {
		c.checkUndo(d)
	} else {
		c.checkWrite(d, m)
	}
}

func (c *conversation) checkLogEntry(e protocol.LogEntry, m *move) {
	c.Logf("    log: %s %s %s %s %s %s", e.Event, e.Playbook, e.Task, e.By, e.Code, e.Error)
	switch e.Event {
	case protocol.EventOpened:
		c.checkOpening(c.playbook(e.Playbook), e.By, m)
	case protocol.EventAdded:
		c.judge(m, "", e.Task)
	case protocol.EventRefused:
		c.judge(m, e.Code, "")
	case protocol.EventRemoved:
		c.lines = c.without(m.removes).lines
	case protocol.EventSubmitted:
		c.noteLateFailure(m)
	case protocol.EventTimedOut:
		c.checkTimeout(e)
	case protocol.EventCompleted, protocol.EventExited, protocol.EventUndone, protocol.EventAbandoned, protocol.EventReplaced, protocol.EventExpired:
		if e.Playbook != "" {
			c.checkEnding(e.Event, m)
		}
	}
}

// compare checks the stored room, and the steps that the agent was shown, against the model.
func (c *conversation) compare(answer protocol.Answer, m *move) {
	view, err := c.Engine().Room(c.T.Context(), agent, c.name)
	if !errors.Is(err, protocol.ErrNotFound) {
		c.Must(err)
	}
	c.processEvents(m)
	c.forgetSent()
	c.checkNoUndoIsOwed()
	c.Require("StartsAfresh", c.restarts == nil, "the journey was undone, and the caller may not leave it")
	c.Require("OpensByARule", (view.Journey == nil) == (c.journey == nil), "the room has the journey %+v", view.Journey)
	c.checkJourneyGoesOn(m)
	var stored, expected []string
	for _, l := range slices.Concat(view.Lines, view.Stranded) {
		if known := harness.Find(slices.Concat(c.lines, c.stranded), func(e *line) bool { return e.Tag == l.Item["tag"] }); known != nil {
			known.id = l.ID
		}
		if !l.Submitted && l.Undo == nil {
			stored = append(stored, fmt.Sprint(l.Item["tag"], " ", slices.Contains(view.Stranded, l)))
		}
	}
	for _, l := range slices.Concat(c.pending(), c.stranded) {
		expected = append(expected, fmt.Sprint(l.Tag, " ", slices.Contains(c.stranded, l)))
	}
	slices.Sort(stored)
	slices.Sort(expected)
	c.Require("NoLineLost", slices.Equal(stored, expected), "the unsent lines, and whether they are stranded, are %q, and should be %q", stored, expected)
	if answer.Journey != nil {
		c.compareSteps(answer.Journey.Steps)
	}
}

func (c *conversation) compareSteps(steps []protocol.StepView) {
	var shown []string
	for _, step := range steps {
		if shown = append(shown, step.Task+":"+step.State); step.Run != nil && step.State == protocol.StepOpen {
			shown = append(shown, fmt.Sprint(*step.Run))
		}
	}
	c.Logf("    steps: %v", shown)
	expected := harness.Filter(c.progress().steps(), func(s *status) bool { return !s.skipped() })
	for _, step := range steps {
		s := harness.Find(expected, func(s *status) bool { return s.path() == step.Task })
		c.Require("StepsAreRight", s != nil, "%s should not be listed", step.Task)
		undefined := s.pickMayWait() && step.State != protocol.StepDone
		c.Require("StepsAreRight", step.State == s.state() || undefined && !s.done, "%s should be %s", step.Task, s.state())
		if s.isOpen() && s.position() > 0 {
			c.Require("StepsAreRight", step.Run != nil && step.Run.Position == s.position(), "%s should be in run %d", step.Task, s.position())
		}
		expected = harness.Filter(expected, func(e *status) bool { return e != s })
	}
	for _, s := range expected {
		c.Require("StepsAreRight", false, "%s should be listed as %s", s.path(), s.state())
	}
}

// pickMayWait reports whether the ranker may have picked a method that waits for more than the others.
func (s *status) pickMayWait() bool {
	return s.choose == byModel && len(s.waitsNow()) < len(s.waits())
}

func (s *status) state() string {
	switch {
	case s.done:
		return protocol.StepDone
	case s.isOpen():
		return protocol.StepOpen
	default:
		return protocol.StepWaiting
	}
}

// position returns the number of the innermost run of a forEach that the step is in, or 0.
func (s *status) position() int {
	for ; s != nil; s = s.in.holder {
		if s.forEach != nil && s.list != nil {
			return len(s.finished) + 1
		}
	}
	return 0
}

// compareTools checks the room's tool list, and that the answer says whether it has changed.
func (c *conversation) compareTools(answer protocol.Answer) {
	if !c.main().narrowsTools {
		return
	}
	var listed []string
	for _, tool := range c.Engine().Tools(c.T.Context(), c.caller(), c.name) {
		listed = append(listed, tool.Name)
	}
	c.Require("ToolChangesAreTold", c.tools == nil || answer.ToolsChanged || slices.Equal(listed, c.tools), "the tools were %v, and are %v", c.tools, listed)
	c.tools = listed
	steps := c.progress().steps()
	for _, skill := range c.skills() {
		own := harness.Filter(steps, func(s *status) bool { return s.methodFor(skill) != nil })
		needed := c.journey == nil || !c.journey.narrowsTools || skill.isRead() || slices.ContainsFunc(own, func(s *status) bool {
			return s.isOpen() && len(s.lines) == 0 && s.allows(s.methodFor(skill)) == yes && s.choose != byModel && len(own) == 1 && len(s.waitsNow()) == len(s.waits())
		})
		useless := !needed && !c.mayComplete() && !slices.ContainsFunc(own, func(s *status) bool { return (s.ready || len(s.lines) > 0) && !s.skipped() })
		c.Require("ToolsFitTheStep", !needed || slices.Contains(listed, skill.name), "%s is not listed", skill.name)
		c.Require("ToolsFitTheStep", !useless || !slices.Contains(listed, skill.name), "%s is listed", skill.name)
		c.Reached.Count("a tool is hidden", useless)
	}
}
