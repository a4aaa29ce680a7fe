// Package server puts a gateway together: the store, the tool servers, the station and its model,
// behind the agents' port and the admin's.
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

// Options is what stays the same for the life of a gateway.
type Options struct {
	// Namespace and Name are the Station's.
	Namespace, Name string
	// Listen and AdminListen are TCP addresses. Port 0 picks a free one.
	Listen, AdminListen string
	// Store is a SQLite file or a postgres:// URL. Postgres, if set, takes its place, and gives a
	// connection string as it reads now.
	Store    string
	Postgres func() (string, error)
	// AdminToken gives the admin token. It is asked again every second.
	AdminToken func() (string, error)
	// Cluster is nil outside Kubernetes, where no service account token is admitted.
	Cluster *Cluster
	// GracePeriod is how long the process has from the end of Run's context until it is killed. With
	// none, every submit is finished.
	GracePeriod time.Duration
	Logger      *slog.Logger
	// Audit, if set, gets each entry of the audit log as a line of JSON.
	Audit io.Writer
}

// Cluster is the API server that vouches for service account tokens.
type Cluster struct {
	// URL and Client are a rest.Config's Host and rest.HTTPClientFor it.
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
	// Ceiling is the mode in the Station's status. If it is nil, the gateway promotes itself by the
	// controller's rule.
	Ceiling *calibration.Mode
	// Approved says that the Station bears the annotation which promotion: approved waits for.
	Approved bool
	Secrets  Secrets
	// PendingAuth is the auth of a station that does not compile. A caller must be admitted by it too.
	PendingAuth *v1alpha1.Auth
}

// Secrets gives the value of one key of a Secret. It is asked again every second, never while a
// request waits. What depends on a value that cannot be read is refused.
type Secrets func(v1alpha1.SecretKeyRef) (string, error)
