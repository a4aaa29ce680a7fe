package patterns

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// A room's later skills are ignored past maxRoomSkills. Past maxSequences, so is a room whose sequence of skills is new.
const maxRoomSkills, maxSequences = 32, 100_000

// Traffic holds counts of what a station's rooms have done. Its size is bounded, however many rooms are added.
type Traffic struct {
	station *plan.Plan
	kinds   skillKinds
	// sequences counts the rooms by the names of their skills, joined with spaces.
	sequences map[string]int
	// repeats counts the rooms that made each write more than once.
	repeats   map[string]int
	arguments argumentCounts
}

// NewTraffic returns a station's traffic, with no room in it yet.
func NewTraffic(served *plan.Plan) *Traffic {
	station := cmp.Or(served.AuditPlan, served)
	return &Traffic{station: station, sequences: map[string]int{}, repeats: map[string]int{}, arguments: newArgumentCounts(), kinds: skillKinds{
		// A second playbook with the same write would compete with the first one to open.
		isWrite: func(name string) bool {
			skill := station.SkillByName[name]
			return isUsable(skill) && skill.IsWrite() && len(skill.Playbooks) == 0
		},
		isRead: func(name string) bool {
			skill := station.SkillByName[name]
			return isUsable(skill) && !skill.IsWrite()
		},
		isImmediate: func(name string) bool { return station.SkillByName[name].Immediate },
	}}
}

// isUsable is false for a skill that is gone or suspended, or that opens or needs another playbook.
func isUsable(skill *plan.Skill) bool {
	return skill != nil && !skill.Withdrawn && skill.AutoTrigger == nil && len(skill.ExclusiveTo) == 0
}

// AddCounted adds the rooms that a gateway has counted as patterns, including the rare ones. They have no arguments.
func (t *Traffic) AddCounted(counted []Pattern) {
	for _, sequence := range sequencesOf(counted) {
		t.sequences[strings.Join(sequence.skills, " ")] += sequence.rooms
	}
}

// Room collects the calls of one conversation. The zero value has none.
type Room struct {
	// uses are in the order of each skill's first call.
	uses []*skillUse
}

// skillUse sums up a room's calls of one skill.
type skillUse struct {
	skill     *plan.Skill
	calls     int
	arguments map[string]*argumentUse
}

// AddCall adds a call that has succeeded to a room. A call that no suggestion could have as a step is ignored.
func (t *Traffic) AddCall(room *Room, tool string, arguments json.RawMessage) {
	skill := t.station.SkillByTool[tool]
	if skill == nil || !t.kinds.isWrite(skill.Name) && !t.kinds.isRead(skill.Name) {
		return
	}
	args := argumentsOf(skill, arguments)
	if skill.ReadWhen != nil {
		if isRead, _ := skill.ReadWhen.Holds(expression.Env{}.With(expression.Args, args)); isRead {
			return
		}
	}
	at := slices.IndexFunc(room.uses, func(use *skillUse) bool { return use.skill == skill })
	if at < 0 {
		if len(room.uses) == maxRoomSkills {
			return
		}
		at, room.uses = len(room.uses), append(room.uses, &skillUse{skill: skill, arguments: map[string]*argumentUse{}})
	}
	use := room.uses[at]
	if use.calls++; !skill.ShowsOffers() { // The line of an offer is not about the arguments that showed it.
		use.addArguments("", args)
	}
}

// argumentsOf returns a call's arguments as the skill's rules see them, or nil if they are not a JSON object.
func argumentsOf(skill *plan.Skill, text json.RawMessage) map[string]any {
	value, _ := exactjson.Decode(text)
	args, _ := value.(map[string]any)
	if args != nil && skill.Input != nil {
		if prepared, err := skill.Input.Prepare(args); err == nil {
			return prepared
		}
	}
	return args
}

// AddRoom counts a room that has ended, as far as its last new write. A room that has only read is not counted.
func (t *Traffic) AddRoom(room *Room) {
	uses := room.uses
	for len(uses) > 0 && !uses[len(uses)-1].skill.IsWrite() {
		uses = uses[:len(uses)-1]
	}
	names := make([]string, len(uses))
	for i, use := range uses {
		names[i] = use.skill.Name
	}
	key := strings.Join(names, " ")
	if key == "" || t.sequences[key] == 0 && len(t.sequences) >= maxSequences {
		return
	}
	t.sequences[key]++
	for _, use := range uses {
		if use.skill.IsWrite() && use.calls > 1 {
			t.repeats[use.skill.Name]++
		}
	}
	t.arguments.add(uses)
}

// Rooms returns the number of rooms that have been counted.
func (t *Traffic) Rooms() (rooms int) {
	for _, count := range t.sequences {
		rooms += count
	}
	return rooms
}

func (t *Traffic) allSequences() []sequence {
	sequences := make([]sequence, 0, len(t.sequences))
	for key, rooms := range t.sequences {
		sequences = append(sequences, sequence{strings.Split(key, " "), rooms})
	}
	return sequences
}
