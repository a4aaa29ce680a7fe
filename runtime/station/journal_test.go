package station_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/rooms"
	"convoy.dev/convoy/runtime/store"
)

const payThenMail = `Skill pay: kinds: [{name: pay}], submit: [{name: pay, tool: pay, keep: {id: $response.id}}, {name: mail, tool: mail, args: {id: $kept.pay.id}}]`

// stored returns the rows of one table, as a backup writes them.
func stored(t *testing.T, from *store.Store, table string) (rows []string) {
	var backup strings.Builder
	must(t, from.Backup(t.Context(), &backup))
	for line := range strings.Lines(backup.String()) {
		var row struct {
			Table string
			Row   []any
		}
		if must(t, json.Unmarshal([]byte(line), &row)); row.Table == table {
			texts := slices.DeleteFunc(row.Row, func(value any) bool { _, isText := value.(string); return !isText })
			blob, err := base64.StdEncoding.DecodeString(texts[len(texts)-1].(string))
			must(t, err)
			rows = append(rows, string(blob))
		}
	}
	return rows
}

func TestASubmitAppendsToTheJournalAndDoesNotRewriteItsRoom(t *testing.T) {
	t.Parallel()
	s := bank(t, payThenMail)
	s.call("pay", `{"iban": "first-secret"}`)
	s.call("pay", `{"iban": "second-secret"}`)
	versionsOfRoom, states := map[string]bool{}, []string{}
	s.answer = func(toolcall.Request) toolcall.Result {
		versionsOfRoom[stored(t, s.store, "rooms")[0]] = true
		lines := s.replica().call(plan.GetSelection).Selection.Lines
		states = append(states, fmt.Sprint(lines[0].State, "/", lines[1].State))
		return answered(`{"id": "r"}`)
	}
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
	equal(t, "what another replica saw", strings.Join(states, " "), "sending/pending sending/pending submitted/sending submitted/sending")
	equal(t, "versions of the stored room", len(versionsOfRoom), 1)

	journal := stored(t, s.store, "journal")
	equal(t, "rows after the lines have left the selection", len(journal), 4)
	equal(t, "sent rows", len(slices.DeleteFunc(slices.Clone(journal), func(row string) bool { return !strings.Contains(row, `"state":"sent"`) })), 4)
	equal(t, "arguments outlive their line", strings.Contains(fmt.Sprint(journal), "secret"), false)
}

func TestTheJournalLastsAsLongAsItsConversation(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(testStation){
		"expiry":  func(s testStation) { s.advanceClock(s.plan.Spec.Rooms.IdleTimeout.Duration + time.Second) },
		"erasure": func(s testStation) { must(t, s.Erase(t.Context(), visitor.ID)) },
	} {
		s := bank(t, payThenMail)
		s.answer = always(answered(`{"id": "r"}`))
		s.call("pay")
		s.submit()
		for range 3 { // The conversation goes on for longer than the idle timeout.
			s.advanceClock(s.plan.Spec.Rooms.IdleTimeout.Duration / 2)
			s.call(plan.GetSelection)
			must(t, s.Maintain(t.Context()))
		}
		equal(t, "rows before "+name, len(stored(t, s.store, "journal")), 2)
		end(s)
		must(t, s.Maintain(t.Context()))
		equal(t, "rows after "+name, len(stored(t, s.store, "journal")), 0)
	}
}

// copyStoreTo leaves another station as this one would be if it crashed now.
func (s testStation) copyStoreTo(other testStation) {
	var backup bytes.Buffer
	must(s.t, s.store.Backup(s.t.Context(), &backup))
	_, err := other.store.Restore(s.t.Context(), &backup)
	must(s.t, err)
}

func TestABackupTakenDuringASubmitKnowsWhatWasSent(t *testing.T) {
	t.Parallel()
	s, restored := bank(t, payThenMail), bank(t, payThenMail)
	s.call("pay", `{"n": 1}`)
	s.call("pay", `{"n": 2}`)
	s.answer = func(request toolcall.Request) toolcall.Result {
		if string(request.Args) == `{"n":2}` {
			s.copyStoreTo(restored)
		}
		return answered(`{"id": "r"}`)
	}
	s.submit()

	restored.advanceClock(rooms.Lease)
	unsettled, err := restored.Unsettled(t.Context())
	must(t, err)
	equal(t, "unsettled lines", len(unsettled), 1)
	equal(t, "the unknown call", string(exactjson.Encode(unsettled[0].Line.UnknownCall().Intent.Args)), `{"n":2}`)
	restored.submit()
	equal(t, "calls made again", restored.called(), "")
}

func TestALineRecordsItsTask(t *testing.T) {
	t.Parallel()
	s := bank(t, payThenMail, "Playbook refund: tasks: [{name: pay-back, skill: pay}]")
	s.answer = always(answered(`{"id": "r"}`))
	s.call("pay", `{"n": 1}`)
	s.call(plan.StartPlaybook, `{"playbook": "refund"}`)
	s.call("pay", `{"n": 2}`)
	room, err := s.Room(t.Context(), theRoom.Caller, theRoom.Room)
	must(t, err)
	equal(t, "tasks", room.Lines[0].Task+" "+room.Lines[1].Task, "pay-back pay-back")

	s.Apply(bankPlan(t, payThenMail, "Playbook refund: tasks: [{name: renamed, skill: pay}]"), "r2")
	equal(t, "the task after an edit", s.call(plan.GetSelection).Selection.Lines[0].Task, "renamed")
	equal(t, "state", s.submit().Submit.State, protocol.Complete)
}

// finishingAfterRead returns a replica that calls finish just after it has first read a room.
func (w *testEnv) finishingAfterRead(finish func()) testStation {
	var readings atomic.Int32
	return w.replicaWithClock(func() time.Time {
		if readings.Add(1) == 4 { // Apply, the call's arrival and its rate limit read the clock before that.
			finish()
		}
		return w.now()
	})
}

func TestACallThatHasSeenItsEqualWriteRunningIsARepeatHoweverSoonThatEnds(t *testing.T) {
	t.Parallel()
	for name, result := range map[string]toolcall.Result{"sent": answered(`{}`), "unknown": internalError} {
		s := bank(t, payNow)
		s.answer = always(result)
		arrived, release := s.stall("pay")
		first := inBackground(func() protocol.Answer { return s.send(pay(seven)) })
		<-arrived
		s.finishingAfterRead(func() { release(); <-first }).send(pay(seven))
		equal(t, "calls if the first is "+name, s.called(), "pay")
	}
}

func TestAReaderIsNotHeldUpByASubmitThatCommitsWhileItReads(t *testing.T) {
	t.Parallel()
	s := bank(t, payThenMail)
	s.answer = always(answered(`{"id": "r"}`))
	s.call("pay")
	payArrived, releasePay := s.stall("pay")
	mailArrived, releaseMail := s.stall("mail")
	submitted := inBackground(s.submit)
	<-payArrived
	var readings atomic.Int32
	reader := s.replicaWithClock(func() time.Time {
		if readings.Add(1) == 3 { // Apply and the request's arrival read the clock before the room is read.
			releasePay()
			<-mailArrived
		}
		return s.now()
	})
	room, err := reader.Room(t.Context(), theRoom.Caller, theRoom.Room)
	must(t, err)
	calls := room.Lines[0].Calls
	equal(t, "calls", fmt.Sprintf("%s %s", calls[0].State, calls[1].State), "sent sending")
	equal(t, "readings of the clock, which a second attempt would add to", readings.Load(), 3)
	releaseMail()
	<-submitted
}
