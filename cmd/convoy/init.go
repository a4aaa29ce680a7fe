package main

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"
	"k8s.io/apimachinery/pkg/util/validation"

	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/runtime/upstream"
)

type initOptions struct {
	from, name     string
	url, document  string
	headers, tools []string
	timeout        time.Duration
	keepQuery      bool
}

func newInitCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init --from URL --name NAME",
		Short: "Write a first station for a tool server",
		Long: "Init prints a Station, and a Skill for each tool of an MCP server or operation of an OpenAPI 3\n" +
			"document. A tool that is marked read-only, or a GET, becomes a read, and any other becomes an immediate\n" +
			"write. The agent works as before, and the station observes it.",
		Example: "  convoy init --from http://127.0.0.1:3001/mcp --name notes > notes.yaml\n" +
			"  convoy init --from http://orders:8080/openapi.json --name orders --tool 'get*' --tool cancelOrder\n" +
			`  convoy init --from https://tools.example.com/mcp --name crm --header "Authorization: Bearer $TOKEN"`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 { // Cobra's error would quote the argument, which may be a URL with a credential.
				return errors.New("init takes only flags: give the URL with --from, and quote a value that has spaces")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	cmd.Flags().StringVar(&o.from, "from", "", "the URL of an MCP server, or the URL or file of an OpenAPI 3 document")
	cmd.Flags().StringVar(&o.url, "url", "", "a REST server's base URL, if it is not the document's first server")
	cmd.Flags().StringVar(&o.document, "document", "", "the URL where the gateway reads the document, if it is not --from")
	cmd.Flags().StringVar(&o.name, "name", "", "the station's name")
	cmd.Flags().StringArrayVarP(&o.headers, "header", "H", nil, "a 'Name: value' header to send to the server, written in the Station as a secretKeyRef; may be repeated")
	cmd.Flags().StringArrayVar(&o.tools, "tool", nil, "keep only the tools with this name, where * matches any text; may be repeated")
	cmd.Flags().BoolVar(&o.keepQuery, "keep-query", false, "print a URL's query even if it may hold a credential")
	cmd.Flags().DurationVar(&o.timeout, "timeout", 30*time.Second, "how long to wait for the server")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("from"), cmd.MarkFlagRequired("name"), cmd.RegisterFlagCompletionFunc("from", completeDataFiles)))
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command) error {
	if len(validation.IsDNS1035Label(o.name)) > 0 {
		return usagef("--name is not a valid station name: use at most 63 lower-case letters, digits and hyphens, and start with a letter")
	}
	header, err := parseHeaders(o.headers)
	if err != nil {
		return usageError{err}
	}
	server, notes, err := o.discover(cmd.Context(), header)
	if err != nil {
		return err
	}
	server.Headers = slices.Sorted(maps.Keys(header))
	draft, err := scaffold.Write(o.name, server)
	if err != nil {
		return err
	}
	for _, note := range append(notes, draft.Notes...) {
		fmt.Fprintln(cmd.ErrOrStderr(), note)
	}
	_, err = cmd.OutOrStdout().Write(draft.YAML)
	return err
}

// checkAddress validates a URL. Its errors never quote the URL, which may contain a password.
func (o *initOptions) checkAddress(flag, written string) error {
	switch address, err := url.Parse(written); {
	case err != nil || !isHTTP(address):
		return usagef("%s takes an http or https URL", flag)
	case address.User != nil:
		return usagef("%s holds credentials, which the Station would show: give them with --header 'Authorization: Basic ...'", flag)
	case !o.keepQuery && (upstream.HasQueryCredential(written) || upstream.HasQueryCredential("?"+address.EscapedFragment())):
		return usagef("the query of %s may hold a credential, which the Station would show: give it with --header instead, "+
			"as most servers also accept it in a header. If it is not a secret, or the server accepts it only in the query, add --keep-query", flag)
	}
	return nil
}

func isHTTP(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
}

// parseHeaders parses the --header flags. Its errors never quote a value, which may be a secret.
func parseHeaders(flags []string) (http.Header, error) {
	header := http.Header{}
	for i, flag := range flags {
		name, value, _ := strings.Cut(flag, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || value == "" || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header takes 'Name: value' on one line, but header number %d is not in that form", i+1)
		}
		if header.Get(name) != "" {
			return nil, fmt.Errorf("--header gives %s twice", name)
		}
		header.Set(name, value)
	}
	return header, nil
}

// filterTools keeps the tools that match the --tool patterns.
func filterTools[T any](tools []T, nameOf func(T) string, patterns []string) ([]T, error) {
	if len(patterns) == 0 {
		return tools, nil
	}
	picked := map[string]bool{}
	for _, pattern := range patterns {
		wanted, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err != nil {
			return nil, usageError{err}
		}
		var matched bool
		var names []string
		for _, tool := range tools {
			names = append(names, nameOf(tool))
			if wanted.MatchString(nameOf(tool)) {
				picked[nameOf(tool)], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("no tool matches --tool %q: %s", pattern, nameHint(pattern, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(tools), func(tool T) bool { return !picked[nameOf(tool)] }), nil
}
