package store_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/store/storetest"
)

const choiceID = "uid/return/settle"

// choices is a store with one room, which was last active at noon.
type choices struct {
	*WithT
	*store.Store
	t *testing.T
}

func newChoices(t *testing.T) choices {
	c := choices{NewWithT(t), storetest.New(t), t}
	c.commit(store.Commit{Room: &store.RoomState{To: 1, UID: "uid", State: []byte("{}"), Active: noon}})
	return c
}

func (c choices) commit(commit store.Commit) {
	commit.Key = kiosk
	c.Expect(c.Commit(c.t.Context(), commit)).To(Succeed())
}

func (c choices) decide(text, picked string) {
	c.commit(store.Commit{Decisions: []protocol.Decision{{
		ID: choiceID, Door: calibration.Method, RoomKey: kiosk, At: noon.Add(-time.Hour), Skill: "return/settle", Text: text, Opened: picked,
	}}})
}

func (c choices) update(update protocol.LabelUpdate) {
	update.Decision, update.Door = choiceID, calibration.Method
	c.commit(store.Commit{LabelUpdates: []protocol.LabelUpdate{update}})
}

func (c choices) collect(idleSince, expiry time.Time) int64 {
	edition, err := c.CollectEvidence(c.t.Context(), idleSince, expiry)
	c.Expect(err).To(Succeed())
	return edition
}

func (c choices) settled() (all []string) {
	for d, err := range c.SettledChoices(c.t.Context()) {
		c.Expect(err).To(Succeed())
		c.Expect(d.Door).To(Equal(calibration.ChoiceDoor("return/settle")))
		all = append(all, fmt.Sprintf("%s, picked %q, labelled %q", d.Text, d.Opened, d.Label))
	}
	return all
}

func (c choices) putModels(playbooks string, at time.Time, keys ...string) {
	var models []store.Model
	for _, key := range keys {
		models = append(models, store.Model{Key: key, ID: key, Record: []byte("{}"), Bytes: []byte(key)})
	}
	c.Expect(c.AcquireTrainingLease(c.t.Context(), playbooks, "me", at, at)).To(BeTrue())
	c.Expect(c.PutModel(c.t.Context(), store.Model{Key: playbooks, ID: "m", Record: []byte("{}"), Bytes: []byte{1}}, "me", at, models...)).To(Succeed())
}

// storedOf returns those of the keys that have a choice's model.
func (c choices) storedOf(keys ...string) []string {
	known := map[string]string{}
	for _, key := range keys {
		known[key] = ""
	}
	models, err := c.ChoiceModels(c.t.Context(), known)
	c.Expect(err).To(Succeed())
	for key, model := range models {
		c.Expect(string(model.Bytes)).To(Equal(key))
	}
	return slices.Sorted(maps.Keys(models))
}

func TestAChoiceCountsOnceItsRoomIsIdleAndUntilItExpires(t *testing.T) {
	c := newChoices(t)
	c.decide("money back", "")
	c.collect(noon.Add(-time.Minute), time.Time{})
	c.Expect(c.settled()).To(BeEmpty())
	c.collect(noon, time.Time{})
	c.Expect(c.settled()).To(HaveLen(1))
	for d := range c.SettledDecisions(t.Context()) {
		t.Errorf("a decision about playbooks: %+v", d)
	}
	c.collect(noon, noon)
	c.Expect(c.settled()).To(BeEmpty())
}

func TestOnlyANewDecisionReplacesAChoiceAndItsLabel(t *testing.T) {
	c := newChoices(t)
	c.decide("money back", "")
	c.update(protocol.LabelUpdate{Label: "refund", Source: calibration.FromJourney})
	c.decide("money back", "")
	edition := c.collect(noon, time.Time{})
	c.Expect(c.settled()).To(ConsistOf(`money back, picked "", labelled "refund"`))

	c.decide("another size", "swap")
	c.Expect(c.collect(noon.Add(-time.Minute), time.Time{})).To(BeNumerically(">", edition))
	c.Expect(c.settled()).To(BeEmpty())
	c.collect(noon, time.Time{})
	c.Expect(c.settled()).To(ConsistOf(`another size, picked "swap", labelled ""`))
}

func TestAChoiceThatWasLeftOrThatAnAdminLabelledIsKept(t *testing.T) {
	for label, mark := range map[string]func(choices){
		"":       func(c choices) { c.update(protocol.LabelUpdate{Left: true}) },
		"refund": func(c choices) { c.Expect(c.Label(t.Context(), choiceID, calibration.Method, "refund")).To(BeTrue()) },
	} {
		c := newChoices(t)
		c.decide("money back", "swap")
		mark(c)
		c.decide("mend it", "")
		c.update(protocol.LabelUpdate{Label: "repair", Source: calibration.FromJourney})
		c.collect(noon, time.Time{})
		c.Expect(c.settled()).To(ConsistOf(fmt.Sprintf(`money back, picked "swap", labelled %q`, label)))
	}
}

func TestReplacedModelsOfChoicesAndOfPlaybooksArePrunedApart(t *testing.T) {
	c := newChoices(t)
	c.putModels("old playbooks", noon, "steady")
	keys := []string{"steady"}
	for i := range 40 {
		keys = append(keys, fmt.Sprintf("edit %02d", i))
		c.putModels("playbooks", noon.Add(time.Duration(i+1)*time.Minute), "steady", keys[i+1])
	}
	c.Expect(c.storedOf(keys...)).To(Equal(append(keys[8:], "steady")), "two in use, and 32 replaced")
	c.Expect(c.Model(t.Context(), "old playbooks", "")).To(HaveField("ID", "m"))
}

func TestErasureDeletesChoicesAndTheirUnusedModels(t *testing.T) {
	c := newChoices(t)
	c.decide("money back", "")
	c.collect(noon, time.Time{})
	c.putModels("old playbooks", noon, "steady", "removed")
	c.putModels("playbooks", noon.Add(time.Minute), "steady")
	c.Expect(c.AcquireTrainingLease(t.Context(), "playbooks", "me", noon, noon.Add(time.Hour))).To(BeTrue())

	c.Expect(c.Erase(t.Context(), kiosk.Caller, []byte("{}"), &protocol.LogEntry{Time: noon})).To(Succeed())
	c.Expect(c.settled()).To(BeEmpty())
	c.Expect(c.storedOf("steady", "removed")).To(ConsistOf("steady"))
	c.Expect(c.Model(t.Context(), "playbooks", "")).To(HaveField("ID", "m"))
	c.Expect(c.Model(t.Context(), "old playbooks", "")).To(HaveField("ID", ""))
}

func TestABackupHoldsChoicesWithTheirModelsAndAlarms(t *testing.T) {
	c, door := newChoices(t), calibration.ChoiceDoor("return/settle")
	c.decide("money back", "swap")
	c.collect(noon, time.Time{})
	c.putModels("playbooks", noon, "steady")
	c.Expect(c.RecordAlarm(t.Context(), door, time.Time{}, noon)).To(Succeed())
	var backup bytes.Buffer
	c.Expect(c.Backup(t.Context(), &backup)).To(Succeed())

	c.Store = storetest.New(t)
	c.Expect(c.Restore(t.Context(), &backup)).Error().To(Succeed())
	c.Expect(c.settled()).To(ConsistOf(`money back, picked "swap", labelled ""`))
	c.Expect(c.storedOf("steady")).To(HaveLen(1))
	c.Expect(c.Alarms(t.Context())).To(HaveKeyWithValue(door, noon))
}
