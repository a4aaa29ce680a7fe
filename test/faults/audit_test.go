//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/test/rig"
)

// auditCounts counts what an audit checked.
type auditCounts struct {
	writes, entries int
	// unknown counts the calls with an unknown outcome. An admin settled them as arrived or lost, or their sender
	// reported the outcome late.
	unknown, arrived, lost, late int
}

// audit compares the tool server's record with the journal, once every room has been finished.
func (s *shop) audit(replica *rig.Replica) auditCounts {
	s.t.Helper()
	log, err := replica.Log()
	rig.Must(s.t, err)
	// The writes of unreliable conversations are audited separately, by auditLedger.
	writes := slices.DeleteFunc(slices.Clone(s.tools.Writes()), func(write rig.Call) bool { return slices.Contains(unreliableTools, write.Tool) })
	log = slices.DeleteFunc(log, func(entry protocol.LogEntry) bool { return slices.Contains(unreliableTools, entry.Skill) })
	counts, faults := compare(writes, log, s.acknowledged)
	for _, fault := range faults[:min(len(faults), 20)] {
		s.t.Error(fault)
	}
	if left, err := replica.Admin(http.MethodGet, "/admin/unknown", nil); err != nil || string(left) != "[]\n" {
		s.t.Errorf("lines are left for an admin: %.1000s %v", left, err)
	}
	return counts
}

func compare(writes []rig.Call, log []protocol.LogEntry, acknowledged map[string]map[string]string) (counts auditCounts, faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, fmt.Sprintf(format, args...)) }
	counts = auditCounts{writes: len(writes), entries: len(log)}

	sent, open, settled := map[string]protocol.LogEntry{}, map[string]protocol.LogEntry{}, map[string]bool{}
	for _, entry := range log {
		_, wasUnknown := open[entry.Key]
		switch entry.Event {
		case "unknown":
			counts.unknown++
			open[entry.Key], settled[entry.Key] = entry, false
		case "settled":
			settled[entry.Key] = true
		case "failed":
			if delete(open, entry.Key); wasUnknown {
				counts.lost++
			}
		case "sent":
			if _, twice := sent[entry.Key]; twice {
				fault("%s: %s is journalled twice", entry.Room, entry.Skill)
			}
			sent[entry.Key] = entry
			if delete(open, entry.Key); wasUnknown && settled[entry.Key] {
				counts.arrived++
			} else if wasUnknown {
				counts.late++
			}
		}
	}
	for _, entry := range open {
		fault("%s: %s is still unknown", entry.Room, entry.Skill)
	}

	byRoom := map[string][]rig.Call{}
	for _, write := range writes {
		room, _ := write.Args["ref"].(string)
		earlier, entry := byRoom[room], sent[write.Key]
		line, wasAcknowledged := acknowledged[room][write.Tool]
		switch step := slices.Index(steps, write.Tool); {
		case slices.ContainsFunc(earlier, func(other rig.Call) bool { return other.Tool == write.Tool }):
			fault("%s: %s arrived twice", room, write.Tool)
		case entry.Room != room || entry.Skill != write.Tool:
			fault("%s: %s arrived, and is not journalled as sent", room, write.Tool)
		case step >= 0 && step != len(earlier):
			fault("%s: %s arrived out of order", room, write.Tool)
		case write.Tool == "charge" && write.Args["reservation"] != earlier[0].Key:
			fault("%s: charge has the wrong reservation", room)
		case !wasAcknowledged || line != "" && !slices.Equal(entry.Lines, []string{line}):
			fault("%s: %s is not the line that was acknowledged", room, write.Tool)
		}
		byRoom[room] = append(earlier, write)
		delete(sent, write.Key)
	}
	for _, entry := range sent {
		fault("%s: %s is journalled as sent, and never arrived", entry.Room, entry.Skill)
	}
	for room, lines := range acknowledged {
		for skill := range lines {
			if !slices.ContainsFunc(byRoom[room], func(write rig.Call) bool { return write.Tool == skill }) {
				fault("%s: %s was acknowledged, and is lost", room, skill)
			}
		}
	}
	return counts, faults
}

func TestTheAuditFindsEachKindOfFault(t *testing.T) {
	arrival := func(tool string) rig.Call {
		return rig.Call{Tool: tool, Key: tool, Args: rig.Object{"ref": "r", "reservation": "reserve"}}
	}
	entry := func(event, skill, line string) protocol.LogEntry {
		return protocol.LogEntry{Room: "r", Event: event, Skill: skill, Key: skill, Lines: []string{line}}
	}
	reserve, charge := arrival("reserve"), arrival("charge")
	reserved, charged := entry("sent", "reserve", "l1"), entry("sent", "charge", "l2")
	for want, given := range map[string]struct {
		writes []rig.Call
		log    []protocol.LogEntry
	}{
		"":                 {[]rig.Call{reserve, charge}, []protocol.LogEntry{reserved, charged}},
		"arrived twice":    {[]rig.Call{reserve, charge, charge}, []protocol.LogEntry{reserved, charged}},
		"out of order":     {[]rig.Call{charge, reserve}, []protocol.LogEntry{reserved, charged}},
		"is lost":          {[]rig.Call{reserve}, []protocol.LogEntry{reserved}},
		"never arrived":    {[]rig.Call{reserve}, []protocol.LogEntry{reserved, charged}},
		"not journalled":   {[]rig.Call{reserve, charge}, []protocol.LogEntry{reserved}},
		"journalled twice": {[]rig.Call{reserve, charge}, []protocol.LogEntry{reserved, charged, charged}},
		"still unknown":    {[]rig.Call{reserve, charge}, []protocol.LogEntry{reserved, entry("unknown", "charge", "l2")}},
		"not the line":     {[]rig.Call{reserve, charge}, []protocol.LogEntry{reserved, entry("sent", "charge", "l3")}},
	} {
		_, faults := compare(given.writes, given.log, map[string]map[string]string{"r": {"reserve": "l1", "charge": "l2"}})
		if found := strings.Join(faults, "\n"); !strings.Contains(found, want) || want == "" && found != "" {
			t.Errorf("want %q, found %q", want, found)
		}
	}
}
