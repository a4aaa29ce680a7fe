package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/upstream"
)

const (
	adminTokenVariable  = "CONVOY_ADMIN_TOKEN"
	callerTokenVariable = "CONVOY_TOKEN"
)

// localGateway is a gateway whose station comes from files.
type localGateway struct {
	options   server.Options
	files     *files
	upstreams []string
	callers   localCallers
	// now is the time at which the rules' clock starts, or zero.
	now time.Time
	out io.Writer
}

func newRunCommand() *cobra.Command {
	var g localGateway
	cmd := &cobra.Command{
		Use:   "run -f FILE",
		Short: "Serve a station from files, without a cluster",
		Long: `Serve a station from files, without a cluster. The station is reloaded when the files change. While they
are invalid, the last valid station stays in service, for the callers that both its auth and the new auth admit.
Secrets and ConfigMaps come from the objects of those kinds among the files.

The admin token is read from ` + adminTokenVariable + `. A Station with no auth has one caller, named local, whose
token is read from ` + callerTokenVariable + `. --caller adds another, such as an approver. The token of a caller named
on-call is read from ` + callerTokenVariable + `_ON_CALL. Each token is generated and printed if it is not set.`,
		Args: noBareFiles,
		RunE: func(cmd *cobra.Command, _ []string) error { return g.run(cmd) },
	}
	g.files = addFilesFlag(cmd)
	cmd.Flags().StringVar(&g.options.Listen, "listen", "127.0.0.1:8080", "the address of the agents' port")
	cmd.Flags().StringVar(&g.options.AdminListen, "admin-listen", "127.0.0.1:8081", "the address of the admin port")
	cmd.Flags().StringVar(&g.options.Store, "store", "convoy.db", "the SQLite file, or the postgres:// URL, that stores the rooms, the log and the evidence")
	cmd.Flags().StringArrayVar(&g.upstreams, "upstream", nil, "NAME=URL overrides the URL of one upstream; may be repeated")
	cmd.Flags().StringArrayVar(&g.callers.others, "caller", nil, "the name of another caller, for a Station with no auth; may be repeated")
	cmd.Flags().TimeVar(&g.now, "now", time.Time{}, []string{time.RFC3339, time.DateOnly},
		"start the clock that rules read as $now at this `time`, such as 2026-05-15T15:00:00Z or 2026-05-15, for a demo or a replay")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("upstream", g.files.completeUpstreams))
	return cmd
}

func (g *localGateway) run(cmd *cobra.Command) error {
	if err := g.callers.check(); err != nil {
		return err
	}
	tuneGC()
	g.out = cmd.ErrOrStderr()
	fingerprint := manifest.Fingerprint(*g.files) // Taken before the load, so that no change is missed.
	_, revision, err := g.load(cmd)
	if err != nil {
		return err
	}
	logger := slog.New(slog.NewTextHandler(g.out, nil))
	g.options.Namespace, g.options.Name, g.options.Logger = revision.Plan.Namespace, revision.Plan.Name, logger
	if !g.now.IsZero() {
		g.options.ClockOffset = time.Until(g.now)
	}
	g.options.Audit, g.options.RunsProcesses = cmd.OutOrStdout(), true
	adminToken := g.tokenFrom(adminTokenVariable)
	g.options.AdminToken = func() (string, error) { return adminToken, nil }
	gateway, err := server.New(cmd.Context(), g.options)
	if err != nil {
		return err
	}
	gateway.Apply(revision)
	fmt.Fprintf(g.out, "Station %s is at http://%s/mcp, and its admin port at http://%s\n", g.options.Name, gateway.Addr(), gateway.AdminAddr())
	fmt.Fprintf(g.out, "This link opens its console, once: %s\n", gateway.ConsoleLink())

	served := &servedFiles{lastGood: revision, current: revision}
	go watchFiles(cmd.Context(), *g.files, fingerprint, func() (apply func()) {
		set, next, err := g.load(cmd)
		if err == nil && (next.Plan.Name != g.options.Name || next.Plan.Namespace != g.options.Namespace) {
			err = errors.New("the Station's name or namespace has changed, so it has different rooms: restart to serve it")
		}
		return func() {
			if err == nil {
				*served = servedFiles{lastGood: next, current: next}
				gateway.Apply(next)
				logger.Info("Reloaded", "revision", next.ID)
				return
			}
			authIsKnown := served.restrictAuth(set, g.callers.auth())
			gateway.Apply(served.current)
			if authIsKnown {
				logger.Error("The changed files cannot be served. The last valid station stays in service, for the callers that both its auth and the new auth admit")
			} else {
				logger.Error("The changed files cannot be served. The last valid station stays in service. The Station cannot be read, so a change to its auth is NOT in force")
			}
			fmt.Fprintln(g.out, err)
		}
	})
	return gateway.Run(cmd.Context())
}

func (g *localGateway) tokenFrom(variable string) string {
	token := strings.TrimSpace(os.Getenv(variable))
	if token == "" {
		token = rand.Text()
		fmt.Fprintf(g.out, "%s=%s\n", variable, token)
	}
	return token
}

// load reads the files. It returns the set even if it cannot be served, unless a file cannot be opened.
func (g *localGateway) load(cmd *cobra.Command) (*manifest.Set, server.Revision, error) {
	set, err := manifest.Load(*g.files, cmd.InOrStdin())
	if err != nil {
		return nil, server.Revision{}, err
	}
	revision, err := g.revisionOf(set)
	return set, revision, err
}

func (g *localGateway) revisionOf(set *manifest.Set) (server.Revision, error) {
	station, err := set.Station()
	if err != nil {
		return server.Revision{}, err
	}
	for _, warning := range station.Warnings {
		fmt.Fprintln(g.out, warning)
	}
	if err := g.overrideUpstreams(station); err != nil {
		return server.Revision{}, err
	}
	revision := server.Revision{ID: bundle.New(station.Input).Revision(), Plan: station.Plan, Approved: station.Input.Station.Approved()}
	auth := &revision.Plan.Spec.Auth
	switch {
	case identity.IsUnset(*auth):
		g.callers.readTokens(g.tokenFrom)
		*auth = g.callers.auth()
	case len(g.callers.others) > 0:
		return server.Revision{}, usagef("--caller is for a Station with no auth: add the caller to spec.auth.tokens instead")
	case auth.ServiceAccounts != nil:
		fmt.Fprintln(g.out, "Without a cluster, spec.auth.serviceAccounts admits nobody.")
	}
	revision.Secrets, revision.CAs = g.callers.addTo(secretsOf(station.Secrets)), authoritiesIn(station.ConfigMaps)
	return revision, cmp.Or(
		identity.Check(*auth, identity.Values{Secret: revision.Secrets, CA: revision.CAs}),
		upstream.Check(revision.Plan.Spec.Upstreams, upstream.Values{Secret: revision.Secrets, CA: revision.CAs}),
	)
}

func authoritiesIn(configMaps manifest.ConfigMaps) func(v1alpha1.CARef) (string, error) {
	return func(ref v1alpha1.CARef) (string, error) {
		value, found := configMaps[ref.ConfigMap][ref.Key]
		if !found {
			return "", fmt.Errorf("the files have no ConfigMap %q with the key %q", ref.ConfigMap, ref.Key)
		}
		return value, nil
	}
}

func secretsOf(secrets manifest.Secrets) server.Secrets {
	return func(ref v1alpha1.SecretKeyRef) (string, error) {
		value, found := secrets[ref.Name][ref.Key]
		if !found {
			return "", fmt.Errorf("the files have no Secret %q with the key %q", ref.Name, ref.Key)
		}
		return string(value), nil
	}
}

// overrideUpstreams applies --upstream, and compiles the station again to validate the new URLs.
func (g *localGateway) overrideUpstreams(station *manifest.Station) error {
	if len(g.upstreams) == 0 {
		return nil
	}
	byName := map[string]*v1alpha1.Upstream{}
	for i, upstream := range station.Input.Station.Spec.Upstreams {
		byName[upstream.Name] = &station.Input.Station.Spec.Upstreams[i]
	}
	for _, flag := range g.upstreams {
		name, url, paired := strings.Cut(flag, "=")
		if !paired {
			return usagef("--upstream takes NAME=URL, where NAME is one of %v", slices.Sorted(maps.Keys(byName)))
		}
		if byName[name] == nil {
			return usagef("--upstream names no upstream of the station: %s", nameHint(name, slices.Sorted(maps.Keys(byName))))
		}
		upstream.Redirect(byName[name], url)
	}
	var report compiler.Report
	if station.Plan, report = compiler.Compile(station.Input); station.Plan == nil {
		return usagef("--upstream: %s", report.Refusals[0].Message)
	}
	return nil
}
