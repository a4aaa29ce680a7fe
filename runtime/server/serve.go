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
	// shutdownTimeout is how long shutdown waits for requests. Tool calls are the exception: it waits until they
	// end.
	shutdownTimeout = 20 * time.Second
	// lastAnswerTimeout is how long shutdown then waits for the answer of the last tool call to be written.
	lastAnswerTimeout = 3 * time.Second
	// exitMargin is the last part of the grace period, which is reserved for storing the last outcome and
	// answering.
	exitMargin = 5 * time.Second
	// drainDelay is how long a replica keeps serving while it tells active clients to reconnect. Without it,
	// Shutdown could close an idle connection just as a request is sent on it.
	drainDelay = 2 * time.Second
)

// serve serves one port until ctx ends, and then waits for its requests to finish.
func (s *Server) serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	httpServer := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if ctx.Err() != nil {
				w.Header().Set("Connection", "close")
			}
			s.serveWithinLimits(handler, w, r)
		}),
		ConnContext: withConn,
		ReadTimeout: readTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.options.Logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- httpServer.Serve(slowReaderListener{listener, &s.readers}) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	if s.options.Cluster != nil && s.options.Postgres != nil {
		time.Sleep(drainDelay)
	}
	shutdownCtx, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	go func() { s.calls.waitForShutdownDeadline(shutdownCtx); abort() }()
	if httpServer.Shutdown(shutdownCtx) != nil {
		return httpServer.Close()
	}
	return nil
}

// serveWithinLimits serves a request within the memory budget, and enforces the minimum rate for its body.
func (s *Server) serveWithinLimits(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	ctx, share := s.budget.Begin(r.Context())
	defer share.Release()
	ctx.Value(connKey{}).(*slowReaderConn).share.Store(share)
	r = r.WithContext(ctx) // This must be a copy, because net/http inspects the type of the original request's body.
	if r.Body != http.NoBody {
		body := &minRateBody{ReadCloser: r.Body, control: http.NewResponseController(w), timeout: readTimeout}
		r.Body = share.Body(ctx, body, r.ContentLength)
	}
	handler.ServeHTTP(w, r)
}

// setStopDeadline waits for ctx to end, and then tells the station the time by which its calls must finish.
func (s *Server) setStopDeadline(ctx context.Context) {
	<-ctx.Done()
	s.station.EndWaits()
	if period := s.options.GracePeriod; period > 0 {
		s.station.StopBy(time.Now().Add(period - exitMargin))
	}
}

// runningCalls counts the agents' tool calls that have not ended.
type runningCalls struct{ atomic.Int64 }

// waitForShutdownDeadline returns when shutdown may abort the remaining requests, or when ctx ends.
func (c *runningCalls) waitForShutdownDeadline(ctx context.Context) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for end := time.Now().Add(shutdownTimeout); ctx.Err() == nil && time.Now().Before(end); <-ticker.C {
		if answered := time.Now().Add(lastAnswerTimeout); c.Load() > 0 && answered.After(end) {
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
