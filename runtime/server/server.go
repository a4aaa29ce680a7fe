package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/internal/inflight"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/console"
	"convoy.dev/convoy/runtime/gateway"
	"convoy.dev/convoy/runtime/guidance/learning"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/telemetry"
	"convoy.dev/convoy/runtime/upstream"
)

// traceFlushTimeout is how long shutdown waits for the trace collector.
const traceFlushTimeout = 3 * time.Second

// Server is one station's gateway.
type Server struct {
	options       Options
	agents, admin net.Listener
	store         *store.Store
	upstreams     *upstream.Pool
	accounts      *identity.ServiceAccounts
	callers       *identity.Authenticator
	station       *station.Station
	learner       *learning.Learner
	console       *console.Console
	telemetry     *telemetry.Telemetry
	stream        *telemetry.Stream
	flushTraces   func(context.Context) error
	budget        *inflight.Budget
	readers       slowReaders
	calls         runningCalls

	// applying prevents a reload of the Secrets from undoing a newer revision.
	applying sync.Mutex
	revision atomic.Pointer[Revision]
	secrets  atomic.Pointer[secrets]
}

// New opens the store and binds both ports. Run releases them.
func New(ctx context.Context, options Options) (_ *Server, err error) {
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	s, logger := &Server{options: options, budget: inflight.NewBudget()}, options.Logger
	s.readers.timeout, s.readers.limit = writeTimeout, maxUnreadBytes
	s.secrets.Store(&secrets{})
	key := options.Namespace + "/" + options.Name
	traces, flushTraces, err := telemetry.Traces(ctx, key)
	if err != nil {
		return nil, err
	}
	s.telemetry, s.flushTraces = telemetry.New(options.Name, traces), flushTraces
	var config net.ListenConfig
	if s.agents, err = config.Listen(ctx, "tcp", options.Listen); err != nil {
		return nil, fmt.Errorf("listening on the agents' port: %w", err)
	}
	if s.admin, err = config.Listen(ctx, "tcp", options.AdminListen); err != nil {
		return nil, errors.Join(fmt.Errorf("listening on the admin port: %w", err), s.agents.Close())
	}
	if options.Postgres != nil {
		s.store, err = store.OpenPostgres(ctx, options.Postgres, key)
	} else {
		s.store, err = store.Open(ctx, options.Store, key)
	}
	if err != nil {
		return nil, errors.Join(err, s.agents.Close(), s.admin.Close())
	}
	s.store.KeepReserve()
	if cluster := options.Cluster; cluster != nil {
		s.accounts = identity.NewServiceAccounts(cluster.URL, cluster.Client, status.Audience(options.Namespace, options.Name), cluster.Operator, logger)
	}
	s.callers, s.upstreams = identity.New(options.Namespace, s.accounts, logger), upstream.NewPool(upstream.Options{Store: s.store, Logger: logger, RunsProcesses: options.RunsProcesses})
	s.learner = learning.New(learning.Options{Store: s.store, Logger: logger, Now: time.Now, Token: s.embeddingsToken})
	s.station = station.New(station.Options{
		Store: s.store, Upstreams: telemetry.Upstreams{Upstreams: s.upstreams, Telemetry: s.telemetry}, Ranker: s.learner, Logger: logger,
		Servers: s.upstreams, EndSessions: s.upstreams.EndSessions, ClockOffset: options.ClockOffset,
		Logged: func(entry *protocol.LogEntry) {
			s.telemetry.Count(entry)
			s.stream.Add(entry)
		},
	})
	s.console = console.New(console.Options{
		Station: s.station, Store: s.store, Learner: s.learner, Status: s.report, Logger: logger, Now: time.Now, Serving: s.serving, Token: s.adminToken,
	})
	s.stream = s.telemetry.Stream(cmp.Or(options.Audit, io.Discard), key)
	s.telemetry.WatchRecording(s.station.UnrecordedEvents)
	s.telemetry.Watch(func() (status.Report, bool) {
		if !s.serving() {
			return status.Report{}, false
		}
		return s.report(), true
	})
	return s, nil
}

// Addr returns the address of the agents' port.
func (s *Server) Addr() string { return s.agents.Addr().String() }

// AdminAddr returns the address of the admin port.
func (s *Server) AdminAddr() string { return s.admin.Addr().String() }

// ConsoleLink returns a link that signs in one browser on this machine. Apply must have been called first.
func (s *Server) ConsoleLink() string {
	address := *s.admin.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String() + s.console.Link()
}

func (s *Server) serving() bool { return s.revision.Load() != nil }

// Apply starts serving a revision. The gateway is not ready until Apply has been called.
func (s *Server) Apply(revision Revision) {
	s.applying.Lock()
	defer s.applying.Unlock()
	s.learner.Apply(revision.Plan, learning.ModeLimits{Ceiling: revision.Ceiling, ChoiceCeilings: revision.ChoiceCeilings, Approved: revision.Approved})
	s.station.Apply(revision.Plan, revision.ID)
	s.readSecrets(&revision) // This admits callers, so it must come after the plan is applied.
	s.upstreams.SetIdleTimeout(revision.Plan.Spec.Rooms.IdleTimeout.Duration)
	s.revision.Store(&revision)
}

func (s *Server) report() status.Report {
	revision := s.revision.Load()
	report := status.Report{Revision: revision.ID, UnknownCalls: s.station.UnknownCalls(), UnreadableRooms: s.station.UnreadableRooms()}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second) // A slow store must not block the rest of the report.
	defer cancel()
	if space, _ := s.store.Space(ctx); space != nil {
		report.Volume = &status.Volume{CapacityBytes: space.Capacity, AvailableBytes: space.Available, Full: space.Full}
	}
	s.learner.Report(&report)
	report.Upstreams, report.MissingTools = s.upstreams.Status(revision.Plan)
	return report
}

// Run serves until ctx ends, then lets the submits in flight finish.
func (s *Server) Run(ctx context.Context) error {
	logger := s.options.Logger
	group, ctx := errgroup.WithContext(ctx)
	for listener, handler := range map[net.Listener]http.Handler{
		s.agents: gateway.New(s.options.Name, countedStation{telemetry.Station{Station: s.station, Telemetry: s.telemetry}, &s.calls}, s.callers, logger),
		s.admin:  admin.New(s.console, s.telemetry.Handler(), s.accounts),
	} {
		group.Go(func() error { return s.serve(ctx, listener, handler) })
	}
	for _, work := range []func(context.Context){s.station.Run, s.learner.Run, s.rereadSecrets, s.logMissingTools, s.setStopDeadline} {
		group.Go(func() error { work(ctx); return nil })
	}
	err := group.Wait()
	s.station.Drain()
	s.upstreams.Close()
	s.stream.Close()
	flushCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceFlushTimeout)
	defer cancel()
	if err := s.flushTraces(flushCtx); err != nil {
		logger.Warn("The last spans were not exported", "error", err)
	}
	return errors.Join(err, s.store.Close())
}
