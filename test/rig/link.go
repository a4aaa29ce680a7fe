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

// Fate is what becomes of a COMMIT.
type Fate int

// The fates. Each loss also breaks its connection.
const (
	Deliver Fate = iota
	LoseCommit
	LoseAcknowledgement
)

// Link is a toxiproxy between a replica and PostgreSQL, which must be spoken to without TLS.
type Link struct {
	// URL is the store's, by way of the link.
	URL string

	proxy    *toxiproxy.Proxy
	onCommit atomic.Pointer[func() Fate]
	silent   atomic.Bool
	// loseNext is true while the next acknowledgement of a COMMIT is to be lost.
	loseNext atomic.Bool
}

var registerValve = sync.OnceFunc(func() { toxics.Register("valve", new(valve)) })

// LinkTo puts a link in front of a postgres:// URL, until the test ends.
func LinkTo(t testing.TB, store string) *Link {
	t.Helper()
	registerValve()
	address, err := url.Parse(store)
	Must(t, err)
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	l := &Link{proxy: toxiproxy.NewProxy(server, "postgres", Address(t), address.Host)}
	address.Host = l.proxy.Listen
	l.URL = address.String()
	for _, stream := range []string{"upstream", "downstream"} {
		added, err := l.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type": "valve", "stream": "` + stream + `"}`))
		Must(t, err)
		*added.Toxic.(*valve) = valve{link: l, toServer: stream == "upstream"}
	}
	Must(t, l.proxy.Start())
	t.Cleanup(l.Cut)
	return l
}

// Cut closes the link's connections, and refuses new ones.
func (l *Link) Cut() { l.proxy.Stop() }

// Silence drops every byte, and closes nothing.
func (l *Link) Silence() { l.silent.Store(true) }

// Mend ends a Cut or a Silence. No earlier connection survives.
func (l *Link) Mend() (err error) {
	l.proxy.Stop()
	l.silent.Store(false)
	// A child that is being started has a copy of the old listener, until its program loads.
	_ = Await("the link's port", func() bool {
		err = l.proxy.Start()
		return !errors.Is(err, syscall.EADDRINUSE)
	})
	return err
}

// OnCommit asks a function for the fate of each COMMIT that writes a room. The transaction stays open
// until it returns.
func (l *Link) OnCommit(decide func() Fate) { l.onCommit.Store(&decide) }

// valve is the toxic on one direction of a link.
type valve struct {
	link     *Link
	toServer bool
}

// Pipe implements toxics.Toxic. On loopback, a short message of the protocol comes in one chunk.
func (v *valve) Pipe(stub *toxics.ToxicStub) {
	defer stub.Close()
	writesRoom := false
	for chunk := range stub.Input {
		has := func(text string) bool { return bytes.Contains(chunk.Data, []byte(text)) }
		switch decide := v.link.onCommit.Load(); {
		case !v.toServer:
			if has("COMMIT\x00") && v.link.loseNext.Swap(false) {
				stub.Close()
			}
		case has(`{"uid":"`):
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
		if !stub.Closed() && !v.link.silent.Load() {
			stub.Output <- chunk
		}
	}
}
