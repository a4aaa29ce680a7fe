package console

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/protocol"
)

// usageOf follows a log through a playbook. A task is written "path skill", and an entry "room event skill task",
// where the task may be left out.
func usageOf(tasks []string, entries ...string) *usage {
	playbook := &plan.Playbook{}
	for _, task := range tasks {
		path, skill, _ := strings.Cut(task, " ")
		playbook.AllTasks = append(playbook.AllTasks, &plan.Task{Path: path, Methods: []*plan.Method{{Skill: &plan.Skill{Name: skill}}}})
	}
	var recent window
	for _, entry := range entries {
		parts := append(strings.Fields(entry), "")
		recent.entries = append(recent.entries, protocol.LogEntry{Room: parts[0], Event: parts[1], Skill: parts[2], Task: parts[3], Playbook: "p"})
	}
	return recent.usages(&plan.Plan{PlaybookByName: map[string]*plan.Playbook{"p": playbook}})["p"]
}

func TestJourneysAreCountedWhereTheyStopAndAreRefused(t *testing.T) {
	used := usageOf([]string{"gifts pick", "payment pay"},
		"old added pick", "old completed -", // This journey opened before the window.
		"1 opened -", "2 opened -", "3 opened -", "1 added pick", "1 added pick", "2 refused pay", "2 added pick", "2 added aside",
		"1 added pay", "1 completed -", "2 wouldRefuse pay", "2 expired -", "3 abandoned -", "3 refused pay")
	g := NewWithT(t)
	g.Expect([]int{used.Opened, used.Completed, used.Left, used.Refused, used.WouldRefuse.Top(1)[0].Count}).To(Equal([]int{3, 1, 2, 1, 1}))
	g.Expect(used.tasks).To(Equal(map[string]*taskUsage{"": {left: 1}, "gifts": {reached: 2, left: 1}, "payment": {reached: 1, refused: 1}}))
}

func TestTasksThatShareASkillAreCountedApartInEveryRun(t *testing.T) {
	used := usageOf([]string{"each/look get", "each/down scale", "each/up scale", "each/healthy get", "out page"},
		"1 opened -", "1 stepDone get each/look", "1 added scale each/down", "1 refused scale", "1 added scale each/up", "1 stepDone get each/healthy",
		"1 runFinished - each", "1 refused scale", "1 stepDone get each/look", "1 expired -",
		"2 opened -", "2 stepDone get each/look", "2 added scale each/down", "2 added scale each/up", "2 timedOut get each/healthy", "2 undone -",
		"3 opened -", "3 added page out", "3 exited -")
	g := NewWithT(t)
	g.Expect([]int{used.Opened, used.Completed, used.Exited, used.Undone, used.Left}).To(Equal([]int{3, 0, 1, 1, 1}))
	g.Expect(used.tasks).To(Equal(map[string]*taskUsage{
		"each": {runs: 1}, "each/look": {reached: 2, left: 1}, "each/down": {reached: 2, refused: 1}, "each/up": {reached: 2, refused: 1},
		"each/healthy": {reached: 2, timedOut: 1, undone: 1}, "out": {reached: 1},
	}))
}
