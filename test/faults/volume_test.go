//go:build linux

package faults

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/test/rig"
)

const volumeBytes = 32 << 20

func shopOn(t *testing.T, volume rig.Volume) *shop {
	s := openShop(t, filepath.Join(volume.Folder, "convoy.db"), false)
	s.config.Quiet = true
	return s
}

func volumeOf(t *testing.T, replica *rig.Replica) status.Volume {
	t.Helper()
	body, err := replica.Admin(http.MethodGet, status.Path, nil)
	rig.Must(t, err)
	var report status.Report
	rig.Must(t, json.Unmarshal(body, &report))
	return *report.Volume
}

func largeRefund(room string, bytes int) rig.Request {
	return rig.Request{Room: room, Tool: "refund", Args: rig.Object{"ref": room, "text": strings.Repeat("a", bytes)}}
}

func TestAnAdminCanSettleOnAVolumeThatSomethingElseHasFilled(t *testing.T) {
	t.Parallel()
	rig.OnVolume(t, volumeBytes, func(volume rig.Volume) {
		s := shopOn(t, volume)
		replica := s.replica()
		submit := s.staged(room, replica)
		s.onCall("reserve", 1, func(rig.Call) http.HandlerFunc { rig.Must(t, volume.Fill()); return rig.Drop })
		call(t, replica, submit)
		if answer := call(t, replica, refund("other")); answer.Refusal == nil || !volumeOf(t, replica).Full {
			t.Errorf("on a full volume, a write got %s and the status has %+v", answer.Raw, volumeOf(t, replica))
		}
		s.expectWrites("reserve")

		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGTERM, syscall.SIGKILL} {
			if replica.Signal(signal); replica.Wait() != nil && signal != syscall.SIGKILL {
				t.Error("the gateway did not stop cleanly on a full volume")
			}
			if signal != syscall.SIGKILL { // A gateway that is killed cannot restore its reserve.
				rig.Must(t, volume.Fill())
			}
			rig.Must(t, replica.Start())
		}
		for path, want := range map[string]string{"/readyz": "ok", "/admin/unknown": `"unknown"`, "/admin/log": `"unknown"`, "/admin/backup": `"rows"`} {
			if body, err := replica.Admin(http.MethodGet, path, nil); err != nil || !strings.Contains(string(body), want) {
				t.Errorf("%s on a full volume: %.300s %v", path, body, err)
			}
		}
		rig.Must(t, s.agent(room, replica).settle())

		rig.Must(t, volume.Free())
		if counts := s.finishAndAudit(submit, replica); counts.arrived != 1 {
			t.Errorf("%+v", counts)
		}
	})
}

func TestWritesResumeOnceRetentionHasFreedAVolumeThatTheLogFilled(t *testing.T) {
	t.Parallel()
	rig.OnVolume(t, volumeBytes, func(volume rig.Volume) {
		s := shopOn(t, volume)
		keeping := func(retention string) string {
			return strings.Replace(resources, "spec:\n", "spec:\n  audit: {arguments: true, retention: "+retention+"}\n", 1)
		}
		s.config.Resources = keeping("1h")
		replica := s.replica()
		warned, writes := false, 0
		for ; call(t, replica, largeRefund(fmt.Sprint("room-", writes), 100_000)).Refusal == nil; writes++ {
			space := volumeOf(t, replica)
			warned = warned || space.AvailableBytes < space.CapacityBytes/5
		}
		if sent := len(s.tools.Writes()); !warned || writes < 20 || sent != writes {
			t.Errorf("%d writes were served and %d were sent, and the warning before the first refusal is %t", writes, sent, warned)
		}
		log, err := replica.Log()
		rig.Must(t, err)
		if log[0].ID != "1" {
			t.Errorf("the log starts at %s before its retention has passed", log[0].ID)
		}

		rig.Must(t, volume.Fill()) // Pruning must not depend on the space that writes have left.
		rig.Must(t, replica.Edit(keeping("1s")))
		rig.Must(t, rig.Await("the log to be pruned", func() bool {
			time.Sleep(time.Second)
			space := volumeOf(t, replica)
			return space.AvailableBytes > space.CapacityBytes/4
		}))
		if answer := s.finalAnswer(largeRefund("later", 100_000), replica); answer.Refusal != nil {
			t.Errorf("after pruning, a write got %.500s", answer.Raw)
		}
	})
}

func TestABackupThatNobodyReadsDoesNotFillTheVolume(t *testing.T) {
	t.Parallel()
	rig.OnVolume(t, volumeBytes, func(volume rig.Volume) {
		rooms, err := store.Open(t.Context(), filepath.Join(volume.Folder, "convoy.db"), "shop")
		rig.Must(t, err)
		defer rooms.Close()
		rewrite := func(version store.Version) error {
			state := []byte(strings.Repeat(fmt.Sprint(version%10), 200_000))
			return rooms.Commit(t.Context(), store.Commit{Room: &store.RoomState{From: version, To: version + 1, State: state}})
		}
		rig.Must(t, rewrite(0))
		stalled, resume, ended := make(chan struct{}), make(chan struct{}), make(chan error)
		go func() {
			ended <- rooms.Backup(t.Context(), writerFunc(func(p []byte) {
				if len(p) > 200_000 {
					close(stalled)
					<-resume
				}
			}))
		}()
		await(t, stalled)
		for version := range store.Version(2 * volumeBytes / 200_000) {
			rig.Must(t, rewrite(version+1))
		}
		close(resume)
		if err := <-ended; err == nil || !strings.Contains(err.Error(), "disk space that calls needed") {
			t.Errorf("the backup ended with %v", err)
		}
	})
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }
