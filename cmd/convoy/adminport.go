package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"convoy.dev/convoy/expression"
)

// adminPort is a station's admin port, reached by its URL or through the user's kubeconfig.
type adminPort struct {
	url, token          string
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

// send makes a request, and turns an answer that is no success into an error. The caller closes the body.
func (p *adminPort) send(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(p.url, "/")+path, body)
	if err != nil {
		return nil, usageError{fmt.Errorf("--url: %w", err)}
	}
	request.URL.RawQuery = query.Encode()
	request.Header.Set("Authorization", "Bearer "+p.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	reason, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10)) // The status says enough without it.
	return nil, fmt.Errorf("the admin port answered %s: %s", response.Status, bytes.TrimSpace(reason))
}

// get decodes an answer into target.
func (p *adminPort) get(ctx context.Context, path string, query url.Values, target any) error {
	return p.exchange(ctx, http.MethodGet, path, query, nil, target)
}

// post sends a value as JSON.
func (p *adminPort) post(ctx context.Context, path string, value any) error {
	return p.exchange(ctx, http.MethodPost, path, nil, bytes.NewReader(expression.Encode(value)), nil)
}

func (p *adminPort) exchange(ctx context.Context, method, path string, query url.Values, body io.Reader, target any) error {
	answer, err := p.send(ctx, method, path, query, body)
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
