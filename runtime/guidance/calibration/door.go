package calibration

import "strings"

// Door is a point at which the model may act. Each door has its own evidence, proof and drift alarm.
type Door string

// The doors at which the model may open a playbook.
const (
	SeekGuidance Door = "seek_guidance"
	Write        Door = "write"
)

// Doors lists the doors at which the model may open a playbook, in the order of a status.
var Doors = []Door{SeekGuidance, Write}

// Method is the point at which the model may pick the method of a task under choose: clm. It stands for one door
// for each such task, so that an easy choice cannot prove a hard one. See ChoiceDoor.
const Method Door = "method"

// ChoicePrefix begins the name of each choice's door.
const ChoicePrefix = string(Method) + ":"

// ChoiceDoor returns the door of a choice of method, which is named as playbook/task.
func ChoiceDoor(choice string) Door { return Door(ChoicePrefix + choice) }

// Choice returns the choice that this is the door of, or "" if it is any other door.
func (d Door) Choice() string {
	if choice, found := strings.CutPrefix(string(d), ChoicePrefix); found {
		return choice
	}
	return ""
}

// Of returns the door at which a decision counts. It resolves Method to the door of the choice in the decision's
// ID, which is room/playbook/task.
func (d Door) Of(decisionID string) Door {
	if d != Method {
		return d
	}
	_, choice, _ := strings.Cut(decisionID, "/")
	return ChoiceDoor(choice)
}

// RoomOf returns the part of a decision's ID that all the decisions of its room share.
func RoomOf(decisionID string) string {
	room, _, _ := strings.Cut(decisionID, "/")
	return room
}

// Wording holds the words that differ between a message about playbooks and one about methods.
type Wording struct {
	// Noun is what the model ranks, and Verb and Past are what it does with the best one.
	Noun, Verb, Past string
	// Import is the command that imports past requests.
	Import string
}

// Wording returns the words for messages about this door.
func (d Door) Wording() Wording {
	if choice := d.Choice(); choice != "" {
		return Wording{"method", "pick", "picked", "convoy labels import --choice " + choice}
	}
	return Wording{"playbook", "open", "opened", "convoy labels import"}
}
