// Package server assembles a gateway from the store, the tool servers, the station and its model,
// and serves it on the agents' port and the admin port.
//
//	s, err := server.New(ctx, options) // opens the store and binds both ports
//	s.Apply(revision)                  // at any time, from any goroutine
//	err = s.Run(ctx)                   // serves until ctx ends, then drains and closes
package server

import (
	"io"
	"log/slog"
	"net/http"
	"time"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Options holds the settings that do not change while a gateway runs.
type Options struct {
	// Namespace and Name identify the Station.
	Namespace, Name string
	// Listen and AdminListen are TCP addresses. Port 0 picks a free one.
	Listen, AdminListen string
	// Store is a SQLite file or a postgres:// URL. Postgres, if set, is used instead, and returns the current
	// connection string.
	Store    string
	Postgres func() (string, error)
	// AdminToken returns the admin token. It is called every second.
	AdminToken func() (string, error)
	// Cluster is nil outside Kubernetes, where service account tokens are not accepted.
	Cluster *Cluster
	// GracePeriod is the time between the end of Run's context and the process being killed. If it is zero, every
	// submit runs to completion.
	GracePeriod time.Duration
	// ClockOffset is added to the time that rules see as $now.
	ClockOffset time.Duration
	// RunsProcesses allows stdio tool servers, which a pod must never start.
	RunsProcesses bool
	Logger        *slog.Logger
	// Audit, if set, receives each entry of the audit log as a line of JSON.
	Audit io.Writer
}

// Cluster is the API server whose service account tokens are accepted.
type Cluster struct {
	// URL is the Host of a rest.Config, and Client is the result of rest.HTTPClientFor on that config.
	URL    string
	Client *http.Client
	// Operator is the service account, as system:serviceaccount:<namespace>:<name>, that may read
	// the status and do nothing else.
	Operator string
}

// Revision is what a gateway serves.
type Revision struct {
	// ID names the revision in the status and the log.
	ID   string
	Plan *plan.Plan
	// Ceiling is the mode in the Station's status. If it is nil, the gateway promotes itself, using the same rule
	// as the controller.
	Ceiling *calibration.Mode
	// ChoiceCeilings holds the mode in the Station's status of each task under choose: clm. It applies if Ceiling is set.
	ChoiceCeilings map[string]calibration.Mode
	// Approved is true if the Station has the annotation that "promotion: approved" requires.
	Approved bool
	Secrets  Secrets
	// CAs returns the certificates under one key of a ConfigMap. It may be nil if the station has no caRef.
	CAs func(v1alpha1.CARef) (string, error)
	// PendingAuth is the auth of a station that does not compile. It must also accept each caller.
	PendingAuth *v1alpha1.Auth
}

// Secrets returns the value of one key of a Secret. It is called every second in the background, and during a
// request for the credential of a caller. Requests that depend on an unreadable value are refused.
type Secrets func(v1alpha1.SecretKeyRef) (string, error)
