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

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/config/samples"
	"convoy.dev/convoy/examples/tools"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/upstream"
)

const anyLoopbackPort = "127.0.0.1:0"

// Site is a running sample. It has one caller, "local", as under convoy run.
type Site struct {
	// URL is the agents' MCP endpoint, and AdminURL the root of the admin port.
	URL, AdminURL     string
	Token, AdminToken string

	gateway *server.Server
	// input is the sample as it is served.
	input compiler.Input

	folder  string
	stop    context.CancelFunc
	running errgroup.Group

	mutex  sync.Mutex
	writes []tools.Write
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
	s.running.Go(func() error { return tools.Serve(ctx, listener, s.record) })

	if s.input, err = load(sample, fmt.Sprintf("http://%s/%s", listener.Addr(), sample)); err != nil {
		return err
	}
	s.gateway, err = server.New(ctx, server.Options{
		Namespace: s.input.Station.Namespace, Name: s.input.Station.Name,
		Listen: anyLoopbackPort, AdminListen: anyLoopbackPort,
		Store:      filepath.Join(s.folder, "store.db"),
		AdminToken: func() (string, error) { return s.AdminToken, nil },
		Logger:     logger,
	})
	if err != nil {
		return err
	}
	s.URL, s.AdminURL = "http://"+s.gateway.Addr()+"/mcp", "http://"+s.gateway.AdminAddr()
	err = s.apply()
	s.running.Go(func() error { return s.gateway.Run(ctx) })
	return err
}

// load reads a sample, and changes only the URL of its tool server and who may call it.
func load(sample, toolsURL string) (compiler.Input, error) {
	set, err := manifest.LoadFS(samples.Files, sample)
	if err != nil {
		return compiler.Input{}, err
	}
	station, err := set.Station()
	if err != nil {
		return compiler.Input{}, err
	}
	spec := &station.Input.Station.Spec
	upstream.Redirect(&spec.Upstreams[0], toolsURL)
	spec.Auth = v1alpha1.Auth{Tokens: []v1alpha1.Token{{Name: "local", SecretKeyRef: v1alpha1.SecretKeyRef{Name: "demo", Key: "token"}}}}
	return station.Input, nil
}

func (s *Site) apply() error {
	compiled, report := compiler.Compile(s.input)
	if compiled == nil {
		return fmt.Errorf("the sample is refused: %v", report.Refusals)
	}
	s.gateway.Apply(server.Revision{
		ID: bundle.New(s.input).Revision(), Plan: compiled,
		Secrets: func(v1alpha1.SecretKeyRef) (string, error) { return s.Token, nil },
	})
	return nil
}

// ConsoleLink returns a link that signs one browser in to the site's console.
func (s *Site) ConsoleLink() string { return s.gateway.ConsoleLink() }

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
	return errors.Join(s.running.Wait(), os.RemoveAll(s.folder))
}
