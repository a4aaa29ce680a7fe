package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	_ "golang.org/x/crypto/x509roots/fallback" // The image has no CA files, and tool servers may use https.
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/bundle"
	"convoy.dev/convoy/runtime/server"
	"convoy.dev/convoy/runtime/store/ownership"
)

// gatewayPod holds the flags that the controller passes to a station's pod.
type gatewayPod struct {
	options                                             server.Options
	operator, adminTokenFile, secretsDir, configMapsDir string
	postgres                                            v1alpha1.SecretKeyRef
}

func newGatewayCommand() *cobra.Command {
	var pod gatewayPod
	cmd := &cobra.Command{
		Use:    "gateway",
		Short:  "Serve a station's bundle, as its pod does",
		Hidden: true, // Only the controller runs this command. People use convoy run.
		Args:   cobra.NoArgs,
		RunE:   func(cmd *cobra.Command, _ []string) error { return pod.run(cmd.Context()) },
	}
	required := func(target *string, name, usage string) {
		cmd.Flags().StringVar(target, name, "", usage)
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
	required(&pod.options.Namespace, "namespace", "the Station's namespace")
	required(&pod.options.Name, "station", "the Station's name")
	required(&pod.options.Listen, "listen", "the address of the agents' port")
	required(&pod.options.AdminListen, "admin-listen", "the address of the admin port")
	required(&pod.operator, "operator", "the service account that may read the status")
	required(&pod.adminTokenFile, "admin-token-file", "the file that holds the admin token")
	required(&pod.secretsDir, "secrets", "the folder under which each Secret is mounted by its name")
	cmd.Flags().StringVar(&pod.configMapsDir, "config-maps", "", "the folder under which each ConfigMap is mounted by its name")
	cmd.Flags().StringVar(&pod.options.Store, "store", "", "the SQLite file")
	cmd.Flags().StringVar(&pod.postgres.Name, "postgres-secret", "", "the Secret that holds PostgreSQL's connection string")
	cmd.Flags().StringVar(&pod.postgres.Key, "postgres-key", "", "the key of the connection string in that Secret")
	cmd.Flags().DurationVar(&pod.options.GracePeriod, "grace-period", 0, "how long the process has between SIGTERM and SIGKILL")
	cmd.MarkFlagsOneRequired("store", "postgres-secret")
	return cmd
}

func (p gatewayPod) run(ctx context.Context) error {
	tuneGC()
	cluster, err := rest.InClusterConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	httpClient, err := rest.HTTPClientFor(cluster)
	if err != nil {
		return err
	}
	api, err := corev1client.NewForConfigAndClient(cluster, httpClient)
	if err != nil {
		return err
	}
	logger := newPodLogger()
	p.options.Logger, p.options.Audit = logger, os.Stdout
	p.options.Cluster = &server.Cluster{URL: cluster.Host, Client: httpClient, Operator: p.operator}
	p.options.AdminToken = func() (string, error) { return readMounted(filepath.Split(p.adminTokenFile)) }
	if p.postgres.Name != "" {
		p.options.Postgres = func() (string, error) { return p.secret(p.postgres) }
	}
	if p.options.Store != "" {
		release, err := ownership.Acquire(ctx, ownership.Options{Database: p.options.Store, Logger: logger, Lost: func(cause error) {
			logger.Error("This pod may no longer be the only user of its volume, so it is exiting", "error", cause)
			os.Exit(exitFailed) // Even closing the database would write to it.
		}})
		if err != nil {
			return err
		}
		defer release()
	}
	gateway, err := server.New(ctx, p.options)
	if err != nil {
		return err
	}

	go bundle.Watch(ctx, api, p.options.Namespace, p.options.Name, func(b *bundle.Bundle, err error) {
		if err == nil {
			err = p.serve(gateway, b)
		}
		if err != nil {
			logger.Error("The new bundle cannot be served", "error", err)
		}
	})
	return gateway.Run(ctx)
}

func (p gatewayPod) serve(gateway *server.Server, b *bundle.Bundle) error {
	compiled, report := compiler.Compile(b.Input())
	if len(report.Refusals) > 0 {
		first := report.Refusals[0]
		return fmt.Errorf("%s %q: %s at %s: %s", first.Kind, first.Name, first.Code, first.Path, first.Message)
	}
	gateway.Apply(server.Revision{ID: b.Revision(), Plan: compiled, Ceiling: &b.Mode, ChoiceCeilings: b.ChoiceModes, Secrets: p.secret, CAs: p.authorities, PendingAuth: b.PendingAuth})
	return nil
}

func (p gatewayPod) secret(ref v1alpha1.SecretKeyRef) (string, error) {
	value, err := readMounted(p.secretsDir, filepath.Join(ref.Name, ref.Key))
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("no Secret %q with the key %q is mounted", ref.Name, ref.Key)
	}
	return value, err
}

func (p gatewayPod) authorities(ref v1alpha1.CARef) (string, error) {
	value, err := readMounted(p.configMapsDir, filepath.Join(ref.ConfigMap, ref.Key))
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("no ConfigMap %q with the key %q is mounted", ref.ConfigMap, ref.Key)
	}
	return value, err
}

// readMounted reads a file that must be inside dir. It trims the trailing newline that editors and echo add.
func readMounted(dir, name string) (string, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return "", err
	}
	defer root.Close()
	value, err := root.ReadFile(name)
	return strings.TrimSpace(string(value)), err
}
