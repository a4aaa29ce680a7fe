package suggest

import (
	"slices"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/recording"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/transcript"
)

// miner is a sink that counts the calls which have succeeded.
type miner struct {
	station *plan.Plan
	traffic *patterns.Traffic
	// skillFor has the skill that a transcript's tool stands for.
	skillFor map[string]*plan.Skill
	// open holds the recorded rooms whose last event is still to come.
	open map[protocol.RoomKey]*openRoom
}

type openRoom struct {
	patterns.Room
	// isWhole is false if the conversation began before the recording, which may then lack the reads before a write.
	isWhole bool
	extent  int
}

func newMiner(station *plan.Plan) *miner {
	return &miner{station: station, traffic: patterns.NewTraffic(station), skillFor: replay.SkillsByLoggedName(station), open: map[protocol.RoomKey]*openRoom{}}
}

func (m *miner) Transcript(conversation *transcript.Conversation) {
	var room patterns.Room
	for _, call := range conversation.Calls {
		if skill := m.skillFor[call.Tool]; skill != nil && !call.IsError {
			m.traffic.AddCall(&room, skill.Tool, call.Arguments)
		}
	}
	m.traffic.AddRoom(&room)
}

func (m *miner) Event(event *recording.Event) {
	if event.Room == "" && m.station.Spec.Rooms.Fallback != v1alpha1.FallbackCaller { // Nothing ties such calls to each other.
		return
	}
	if len(event.Commands) > 0 {
		m.addCommand(event)
	}
	if event.Last {
		m.close(event.RoomKey)
	}
}

func (m *miner) addCommand(event *recording.Event) {
	room := m.open[event.RoomKey]
	if room == nil || room.extent > 0 && event.Before.Extent == 0 { // A room that has expired starts a new conversation.
		m.close(event.RoomKey)
		room = &openRoom{isWhole: event.Before.Extent == 0}
		m.open[event.RoomKey] = room
	}
	if room.extent = event.After.Extent; hasSucceeded(event) {
		m.traffic.AddCall(&room.Room, event.Request.Tool, event.Request.Arguments)
	}
}

func hasSucceeded(event *recording.Event) bool {
	return event.Type == recording.Call && event.Request != nil && event.Answer.Refusal == "" &&
		!slices.ContainsFunc(event.Commands[0].Exchanges, func(exchange *recording.Exchange) bool { return exchange.Outcome != toolcall.Answered })
}

func (m *miner) close(key protocol.RoomKey) {
	if room := m.open[key]; room != nil && room.isWhole {
		m.traffic.AddRoom(&room.Room)
	}
	delete(m.open, key)
}

func (m *miner) finish() []patterns.Proposal {
	for key := range m.open {
		m.close(key)
	}
	return m.traffic.Proposals()
}
