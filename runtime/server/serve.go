package server

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/telemetry"
)

const (
	// requestGrace is how long shutdown waits for any request. Tool calls are waited for to their end.
	requestGrace = 20 * time.Second
	// answerGrace is how long it then waits for the answer of the last tool call to be written.
	answerGrace = 3 * time.Second
	// exitGrace is the end of a grace period, which is kept for storing the last outcome and answering.
	exitGrace = 5 * time.Second
	// handover is how long a replica goes on serving while it tells busy clients to connect anew. Shutdown
	// closes idle connections, which can cross a request on its way.
	handover = 2 * time.Second
)

// serve answers on one port until ctx ends, and then until its requests have finished.
func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	web := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ctx.Err() != nil {
				w.Header().Set("Connection", "close")
			}
			s.bounded(handler, w, r)
		}),
		ConnContext: withConn,
		ReadTimeout: readPatience, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(watchedListener{listener, &s.readers}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	if s.options.Cluster != nil && s.options.Postgres != nil {
		time.Sleep(handover)
	}
	grace, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer giveUp()
	go func() { s.calls.outlast(grace); giveUp() }()
	if web.Shutdown(grace) != nil {
		return web.Close()
	}
	return nil
}

// bounded serves a request within the budget of bytes in flight, and at a client's reasonable pace.
func (s *Server) bounded(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	ctx, share := s.budget.Begin(r.Context())
	defer share.Release()
	ctx.Value(connKey{}).(*watchedConn).share.Store(share)
	r = r.WithContext(ctx) // A copy: net/http looks at the type of its own request's body.
	if r.Body != http.NoBody {
		r.Body = share.Body(ctx, paced(w, r.Body), r.ContentLength)
	}
	handler.ServeHTTP(w, r)
}

// announceStop tells the station when its calls must have ended, once ctx has.
func (s *Server) announceStop(ctx context.Context) {
	<-ctx.Done()
	if period := s.options.GracePeriod; period > 0 {
		s.station.StopBy(time.Now().Add(period - exitGrace))
	}
}

// runningCalls counts the agents' tool calls that have not ended.
type runningCalls struct{ atomic.Int64 }

// outlast waits until shutdown may cut off the requests that are left, or until ctx ends.
func (c *runningCalls) outlast(ctx context.Context) {
	glances := time.NewTicker(100 * time.Millisecond)
	defer glances.Stop()
	for end := time.Now().Add(requestGrace); ctx.Err() == nil && time.Now().Before(end); <-glances.C {
		if answered := time.Now().Add(answerGrace); c.Load() > 0 && answered.After(end) {
			end = answered
		}
	}
}

// countedStation is a station whose running calls are counted.
type countedStation struct {
	telemetry.Station
	running *runningCalls
}

func (s countedStation) Call(ctx context.Context, request protocol.Request) (protocol.Answer, error) {
	s.running.Add(1)
	defer s.running.Add(-1)
	return s.Station.Call(ctx, request)
}
