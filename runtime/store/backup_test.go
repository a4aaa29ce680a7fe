package store_test

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/store/storetest"
)

func TestUnreadBackupsDoNotBlockCallsOrErasure(t *testing.T) {
	g, location := NewWithT(t), storetest.Location(t)
	s := storetest.Open(t, location, "shop")
	fill(t, s, kiosk, "private words")
	var backups sync.WaitGroup
	var readers []*io.PipeReader
	begun := make(chan struct{}, 16)
	for range cap(begun) { // More than either store has connections.
		reader, writer := io.Pipe()
		readers = append(readers, reader)
		backups.Go(func() { _ = s.Backup(t.Context(), writer) })
		go func() { // The first row shows that the snapshot has been taken.
			lines := json.NewDecoder(reader)
			var header, row any
			if lines.Decode(&header) == nil && lines.Decode(&row) == nil {
				begun <- struct{}{}
			}
		}()
	}
	<-begun
	<-begun

	g.Expect(s.Erase(t.Context(), kiosk.Caller, []byte("tombstone"), &protocol.LogEntry{Time: noon})).To(Succeed())
	other := protocol.RoomKey{Caller: "till", Room: "1"}
	fill(t, s, other, "other words")
	g.Expect(contents(t, s, other)).To(ContainSubstring("other words"))

	for _, reader := range readers {
		g.Expect(reader.Close()).To(Succeed())
	}
	backups.Wait()
	files, _ := filepath.Glob(location + "*")
	for _, file := range files {
		g.Expect(os.ReadFile(file)).NotTo(ContainSubstring("private"), file)
	}
}
