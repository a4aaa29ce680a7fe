package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/exactjson"
)

// apiClient is an HTTP client for one of a gateway's two ports.
type apiClient struct{ url, token string }

// send makes a request, and returns an error if the status is not 2xx. The caller must close the body.
func (c *apiClient) send(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.url, "/")+path, body)
	if err != nil {
		return nil, usagef("--url: %w", err)
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+c.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // If this fails, the status is enough.
	return nil, fmt.Errorf("the station answered %s: %s", response.Status, bytes.TrimSpace(reason))
}

// get decodes a JSON response into target.
func (c *apiClient) get(ctx context.Context, path string, query url.Values, target any) error {
	return c.exchange(ctx, http.MethodGet, path, query, nil, target)
}

// post sends a value as JSON.
func (c *apiClient) post(ctx context.Context, path string, value any) error {
	return c.exchange(ctx, http.MethodPost, path, nil, bytes.NewReader(exactjson.Encode(value)), nil)
}

func (c *apiClient) exchange(ctx context.Context, method, path string, query url.Values, body io.Reader, target any) error {
	answer, err := c.send(ctx, method, path, query, body)
	if err != nil {
		return err
	}
	defer answer.Close()
	if target == nil {
		return nil
	}
	decoder := json.NewDecoder(answer)
	decoder.UseNumber()
	return decoder.Decode(target)
}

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
			return usagef("name a Station in a cluster with --station, or set %s for the admin port at --url", adminTokenVariable)
		}
		return work(cmd, args)
	}
}
