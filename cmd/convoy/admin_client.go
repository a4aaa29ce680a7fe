package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// adminClient is a client of a station's admin port, reached by its URL or through the user's kubeconfig.
type adminClient struct {
	apiClient
	kubeFlags
	station string
}

func addAdminFlags(cmd *cobra.Command) *adminClient {
	client, flags := &adminClient{}, cmd.PersistentFlags()
	flags.StringVar(&client.url, "url", "http://127.0.0.1:8081", "the URL of the admin port, whose token is in "+adminTokenVariable)
	flags.StringVar(&client.station, "station", "", "a Station to reach through the kubeconfig, instead of --url")
	client.addKubeFlags(flags, "the Station's namespace")
	cmd.MarkFlagsMutuallyExclusive("url", "station")
	return client
}

// connected wraps a command's RunE function, so that the client is ready to use when it runs.
func (c *adminClient) connected(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		ctx, cancel := context.WithCancel(cmd.Context())
		defer cancel()
		c.token = strings.TrimSpace(os.Getenv(adminTokenVariable))
		switch {
		case c.station != "":
			if err := c.tunnel(ctx); err != nil {
				return fmt.Errorf("reaching the Station %s: %w", c.station, err)
			}
		case c.token == "" || c.hasKubeFlags():
			return usageError{errors.New("name a Station in a cluster with --station, or set " + adminTokenVariable + " for the admin port at --url")}
		}
		return work(cmd, args)
	}
}
