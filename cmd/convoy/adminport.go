package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
)

// adminPort is a station's admin port, reached by its URL or through the user's kubeconfig.
type adminPort struct {
	port
	station, kubeconfig string
	overrides           clientcmd.ConfigOverrides
}

func addAdminFlags(cmd *cobra.Command) *adminPort {
	port, flags := &adminPort{}, cmd.PersistentFlags()
	flags.StringVar(&port.url, "url", "http://127.0.0.1:8081", "the admin port, whose token is in "+adminTokenVariable)
	flags.StringVar(&port.station, "station", "", "a Station to reach through the kubeconfig, in place of --url")
	flags.StringVarP(&port.overrides.Context.Namespace, "namespace", "n", "", "the Station's namespace")
	flags.StringVar(&port.overrides.CurrentContext, "context", "", "the kubeconfig's context")
	flags.StringVar(&port.kubeconfig, "kubeconfig", "", "the kubeconfig file")
	cmd.MarkFlagsMutuallyExclusive("url", "station")
	return port
}

// connected wraps a command's work, which may then use the port.
func (p *adminPort) connected(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		p.token = strings.TrimSpace(os.Getenv(adminTokenVariable))
		switch {
		case p.station != "":
			if err := p.tunnel(ctx); err != nil {
				return fmt.Errorf("reaching the Station %s: %w", p.station, err)
			}
		case p.token == "" || p.overrides.Context.Namespace+p.overrides.CurrentContext+p.kubeconfig != "":
			return usageError{errors.New("name a Station in a cluster with --station, or set " + adminTokenVariable + " for the admin port at --url")}
		}
		return work(cmd, args)
	}
}
