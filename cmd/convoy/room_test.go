package main

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnAdminShowsAndResetsARoom(t *testing.T) {
	r := startRun(t, deskStation)
	r.Expect(r.call("a/b?", "start_playbook", map[string]any{"playbook": "renewal"})).To(HaveField("Refusal", BeNil()))
	r.Expect(r.call("a/b?", "renew", nil)).To(HaveField("Refusal", BeNil()))
	room := func(args ...string) (string, error) { return r.admin(newRoomCommand(), "", args...) }
	r.Expect(room("show", "local", "a/b?")).To(And(ContainSubstring(`"playbook": "renewal"`), ContainSubstring(`"id": "l1"`)))
	r.Expect(room("unknown")).To(Equal("No line is partly sent.\n"))
	r.Expect(room("settle", "local", "a/b?", "l1", "sent")).Error().To(MatchError(ContainSubstring("no partly sent line")))

	r.Expect(room("reset", "local", "a/b?", "--reason", "asked by phone")).To(BeEmpty())
	r.Expect(r.call("a/b?", "get_selection", nil)).To(And(HaveField("Journey", BeNil()), HaveField("Selection.Lines", BeEmpty())))
	r.Expect(r.admin(newLogCommand(), "", "--room", "a/b?", "--since", "1h", "--after", "3")).
		To(MatchRegexp(`^{"id":"4".*"event":"reset".*"by":"admin","reason":"asked by phone"}\n$`))
}

func TestABackupMovesAStationAndErasureEmptiesIt(t *testing.T) {
	from, to, file := startRun(t, deskStation), startRun(t, deskStation), filepath.Join(t.TempDir(), "desk.backup")
	from.Expect(from.call("a", "renew", map[string]any{"book": "private"})).To(HaveField("Refusal", BeNil()))
	from.Expect(from.admin(newStoreCommand(), "", "backup", file)).To(HavePrefix("Wrote "))
	from.Expect(from.admin(newStoreCommand(), "", "backup", file)).Error().To(MatchError(ContainSubstring("file exists")))
	from.Expect(from.admin(newStoreCommand(), "", "restore", file)).Error().To(MatchError(ContainSubstring("would overwrite")))

	to.Expect(to.admin(newStoreCommand(), "", "restore", file)).To(HavePrefix("Restored "))
	to.Expect(to.call("a", "get_selection", nil)).To(HaveField("Selection.Lines", HaveLen(1)))
	to.Expect(to.admin(newStoreCommand(), "", "erase", "local")).To(BeEmpty())
	to.Expect(to.call("a", "get_selection", nil)).To(HaveField("Selection.Lines", BeEmpty()))
}
