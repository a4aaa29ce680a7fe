//go:build linux

package rig

import (
	"bytes"
	"errors"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// CommitAction is what a Link does with a COMMIT.
type CommitAction int

// Deliver passes the COMMIT on. The other actions drop the COMMIT or its acknowledgement, and close the
// connection.
const (
	Deliver CommitAction = iota
	LoseCommit
	LoseAcknowledgement
)

// Link is a toxiproxy between a replica and PostgreSQL. The connection must not use TLS.
type Link struct {
	// URL is the store's URL through the proxy.
	URL string

	proxy      *toxiproxy.Proxy
	onCommit   atomic.Pointer[func() CommitAction]
	blackholed atomic.Bool
	// loseNext is true while the next acknowledgement of a COMMIT is to be lost.
	loseNext atomic.Bool
}

var registerFaultToxic = sync.OnceFunc(func() { toxics.Register("fault", new(faultToxic)) })

// LinkTo puts a link in front of a postgres:// URL, until the test ends.
func LinkTo(t testing.TB, store string) *Link {
	t.Helper()
	registerFaultToxic()
	address, err := url.Parse(store)
	Must(t, err)
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &Link{proxy: toxiproxy.NewProxy(server, "postgres", Address(t), address.Host)}
	address.Host = l.proxy.Listen
	l.URL = address.String()
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "fault", "stream": "` + stream + `"}`))
		Must(t, err)
		*added.Toxic.(*faultToxic) = faultToxic{link: l, toServer: stream == "upstream"}
	}
	Must(t, l.proxy.Start())
	t.Cleanup(l.Cut)
	return l
}

// Cut closes the link's connections, and refuses new ones.
func (l *Link) Cut() { l.proxy.Stop() }

// Blackhole drops all traffic without closing any connection.
func (l *Link) Blackhole() { l.blackholed.Store(true) }

// Restore undoes Cut or Blackhole. It closes all existing connections.
func (l *Link) Restore() (err error) {
	l.proxy.Stop()
	l.blackholed.Store(false)
	// A child process that is starting holds a copy of the old listener until it calls exec.
	_ = Await("the link's port", func() bool {
		err = l.proxy.Start()
		return !errors.Is(err, syscall.EADDRINUSE)
	})
	return err
}

// OnCommit sets the function that decides what happens to each COMMIT that writes a room or its journal. The transaction stays
// open until the function returns.
func (l *Link) OnCommit(decide func() CommitAction) { l.onCommit.Store(&decide) }

// faultToxic injects the faults in one direction of a link.
type faultToxic struct {
	link     *Link
	toServer bool
}

// Pipe implements toxics.Toxic. On loopback, a short message of the protocol comes in one chunk.
func (v *faultToxic) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	writesRoom := false
	for chunk := range stub.Input {
		has := func(text string) bool { return bytes.Contains(chunk.Data, []byte(text)) }
		switch decide := v.link.onCommit.Load(); {
		case !v.toServer:
			if has("COMMIT\x00") && v.link.loseNext.Swap(false) {
				stub.Close()
			}
		case has(`{"uid":"`), has(`{"position":`): // These start a stored room and a journal entry.
			writesRoom = true
		case has("rollback\x00"):
			writesRoom = false
		case has("commit\x00") && writesRoom:
			if writesRoom = false; decide == nil {
				break
			}
			switch (*decide)() {
			case LoseCommit:
				stub.Close()
			case LoseAcknowledgement:
				v.link.loseNext.Store(true)
			}
		}
		if !stub.Closed() && !v.link.blackholed.Load() {
			stub.Output <- chunk
		}
	}
}
