// Package demo runs a sample station and its tool server in one process, and shows a scripted agent
// at work on it.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/config/samples"
	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/manifest"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/upstream"
)

const anyLoopbackPort = "127.0.0.1:0"

// Site is a running sample. It has one caller, "local", as under convoy run.
type Site struct {
	// URL is the agents' MCP endpoint, and AdminURL the root of the admin port.
	URL, AdminURL     string
	Token, AdminToken string

	folder  string
	stop    context.CancelFunc
	running sync.WaitGroup

	mutex    sync.Mutex
	writes   []tools.Write
	failures []error
}

// Start serves a sample on free loopback ports, with a temporary store, until Close.
func Start(ctx context.Context, sample string, logger *slog.Logger) (*Site, error) {
	folder, err := os.MkdirTemp("", "convoy-demo-")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	site := &Site{Token: rand.Text(), AdminToken: rand.Text(), folder: folder, stop: stop}
	if err := site.serve(ctx, sample, logger); err != nil {
		return nil, errors.Join(err, site.Close())
	}
	return site, nil
}

func (s *Site) serve(ctx context.Context, sample string, logger *slog.Logger) error {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return err
	}
	s.run(func() error { return tools.Serve(ctx, listener, s.record) })

	compiled, err := compile(sample, fmt.Sprintf("http://%s/%s", listener.Addr(), sample))
	if err != nil {
		return err
	}
	gateway, err := server.New(ctx, server.Options{
		Namespace: compiled.Namespace, Name: compiled.Name,
		Listen: anyLoopbackPort, AdminListen: anyLoopbackPort,
		Store:      filepath.Join(s.folder, "store.db"),
		AdminToken: func() (string, error) { return s.AdminToken, nil },
		Logger:     logger,
	})
	if err != nil {
		return err
	}
	s.URL, s.AdminURL = "http://"+gateway.Addr()+"/mcp", "http://"+gateway.AdminAddr()
	gateway.Apply(server.Revision{
		ID: sample, Plan: compiled,
		Secrets: func(v1alpha1.SecretKeyRef) (string, error) { return s.Token, nil },
	})
	s.run(func() error { return gateway.Run(ctx) })
	return nil
}

// compile changes only where the sample's tool server is, and who may call.
func compile(sample, toolsURL string) (*plan.Plan, error) {
	set, err := manifest.LoadFS(samples.Files, sample)
	if err != nil {
		return nil, err
	}
	station, err := set.Station()
	if err != nil {
		return nil, err
	}
	spec := &station.Input.Station.Spec
	upstream.Redirect(&spec.Upstreams[0], toolsURL)
	spec.Auth = v1alpha1.Auth{Tokens: []v1alpha1.Token{{Name: "local", SecretKeyRef: v1alpha1.SecretKeyRef{Name: "demo", Key: "token"}}}}
	compiled, report := compiler.Compile(station.Input)
	if compiled == nil {
		return nil, fmt.Errorf("the sample %s is refused: %v", sample, report.Refusals)
	}
	return compiled, nil
}

func (s *Site) run(serve func() error) {
	s.running.Go(func() {
		err := serve()
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.failures = append(s.failures, err)
	})
}

func (s *Site) record(write tools.Write) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.writes = append(s.writes, write)
}

// Writes lists the writes that have reached the tool server, in order.
func (s *Site) Writes() []tools.Write {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.writes)
}

// Close stops both servers and deletes the store.
func (s *Site) Close() error {
	s.stop()
	s.running.Wait()
	return errors.Join(append(s.failures, os.RemoveAll(s.folder))...)
}
