//go:build linux

package faults

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"convoy.dev/convoy/test/rig"
)

var losses = map[string]rig.CommitAction{"the commit": rig.LoseCommit, "the acknowledgement": rig.LoseAcknowledgement}

func TestALostCommitOrAcknowledgementGoesUnnoticed(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	for lost, action := range losses {
		t.Run(lost, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			replica, link := s.linkedReplica()
			lose := func(nth int32) <-chan struct{} { return onCommit(link, nth, func() rig.CommitAction { return action }) }
			for nth := range int32(commits) {
				submit := s.staged(fmt.Sprint("order-", nth), replica)
				injected := lose(nth + 1)
				expectCalls(t, call(t, replica, submit), sent, sent, sent)
				await(t, injected)
			}
			for nth := range int32(2) { // The first also makes the room.
				a := s.agent(fmt.Sprint("refund-", nth))
				a.acknowledge("refund", "")
				injected := lose(nth + 1)
				if answer := call(t, replica, write(a.room, "refund")); answer.Refusal != nil {
					t.Errorf("a refund got %s", answer.Raw)
				}
				await(t, injected)
			}
			for lines := range 2 {
				injected := lose(1)
				if answer := call(t, replica, write(room, "note")); answer.Line == nil || len(answer.Selection.Lines) != lines+1 {
					t.Errorf("a new line got %s", answer.Raw)
				}
				await(t, injected)
			}
			if counts := s.audit(replica); counts.unknown != 0 {
				t.Errorf("%+v", counts)
			}
		})
	}
}

func TestALineWithAnUncertainCommitIsNotAddedTwiceAfterTheRoomChanges(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	s := newShop(t)
	replica, link := s.linkedReplica()
	other := s.replica()
	injected := onCommit(link, 1, func() rig.CommitAction { _ = replica.Pause(); return rig.LoseAcknowledgement })
	answered := callAsync(replica, write(room, "note"))
	await(t, injected)
	rig.Must(t, rig.Await("the line", func() bool { return len(s.finalAnswer(selection(room), other).Selection.Lines) == 1 }))
	call(t, other, rig.Request{Room: room, Tool: "note", Args: rig.Object{"ref": "another"}})
	replica.Resume()
	<-answered
	if answer := call(t, other, selection(room)); len(answer.Selection.Lines) != 2 {
		t.Errorf("two calls left %s", answer.Raw)
	}
}

func TestASubmitSurvivesARestartOfTheDatabase(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	database := rig.RunPostgres(t)
	s := openShop(t, database.URL, false)
	replica := s.replica()
	submit := s.staged(room, replica)
	crashed := s.during("charge", database.Crash)
	answered := callAsync(replica, submit)
	await(t, crashed)
	if _, err := replica.Admin(http.MethodGet, "/readyz", nil); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("/readyz with no database: %v", err)
	}
	s.expectWrites("reserve", "charge")
	rig.Must(t, database.Start())
	<-answered
	if counts := s.finishAndAudit(submit, replica); counts.unknown != counts.late {
		t.Errorf("no admin should be needed: %+v", counts)
	}
}

func TestAReplicaCutOffFromTheDatabaseSendsNothing(t *testing.T) {
	t.Parallel()
	needPostgres(t)
	for name, cut := range map[string]func(*rig.Link){"refused": (*rig.Link).Cut, "silent": (*rig.Link).Blackhole} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t)
			replica, link := s.linkedReplica()
			other := s.replica()
			submit := s.staged(room, replica)
			injected := s.during("reserve", func() { cut(link) })
			answered := callAsync(replica, submit)
			await(t, injected)
			if answer := call(t, replica, refund("other")); !refusedWith(answer, "StateUnreadable") {
				t.Errorf("a write got %s", answer.Raw)
			}
			expectCalls(t, s.finalAnswer(submit, other), unknown)
			s.expectWrites("reserve")

			rig.Must(t, link.Restore())
			if answer := <-answered; !refusedWith(answer, "StateUnreadable") {
				t.Errorf("the submit got %s", answer.Raw)
			}
			s.finishAndAudit(submit, replica)
		})
	}
}
