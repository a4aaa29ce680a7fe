package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/internal/wildcard"
	"convoy.dev/convoy/runtime/upstream"
)

type initOptions struct {
	from, name                string
	url, document             string
	tools, resources, prompts []string
	timeout                   time.Duration
	keepQuery                 bool
	connectionFlags
	initTranscriptFlags

	// reach is made from the flags. log receives what a stdio server writes to its standard error.
	reach *connection
	log   *slog.Logger
}

func newInitCommand() *cobra.Command {
	var o initOptions
	cmd := &cobra.Command{
		Use:   "init (--from URL | --command COMMAND | --from-transcripts FILE) --name NAME",
		Short: "Write a first station for a tool server",
		Long: "Init prints a Station, and a Skill for each tool of an MCP server or operation of an OpenAPI 3\n" +
			"document. A tool that is marked read-only, or a GET, becomes a read, and any other becomes an immediate\n" +
			"write. The agent works as before, and the station observes it. Credentials are written as references to Secrets.\n\n" +
			"With --from-transcripts, init reaches no server. It writes a Skill for each tool that the transcripts call,\n" +
			"and guesses from the tool's name whether it is a read.",
		Example: "  convoy init --from http://127.0.0.1:3001/mcp --name notes > notes.yaml\n" +
			"  convoy init --from http://orders:8080/openapi.json --name orders --tool 'get*' --tool cancelOrder\n" +
			`  convoy init --from https://tools.example.com/mcp --name crm --header "Authorization: Bearer $TOKEN"` + "\n" +
			`  convoy init --from https://tools.example.com/mcp --name crm --ca-file corp-ca.pem \` + "\n" +
			`    --token-url https://login.example.com/token --client-id convoy --client-secret "$SECRET"` + "\n" +
			"  convoy init --command 'mcp-files /data' --name files\n" +
			"  convoy init --from-transcripts chats.jsonl --name shop --read 'check_*' > shop.yaml",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && len(o.transcripts) > 0 {
				return errors.New("init takes only flags: repeat --from-transcripts for each file, or give it their folder")
			}
			if len(args) > 0 && (o.command == "" || cmd.ArgsLenAtDash() != 0) { // Cobra's error would quote the argument, which may be a URL with a credential.
				return errors.New("init takes only flags: give the URL with --from, and quote a value that has spaces")
			}
			return nil
		},
		RunE: o.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&o.from, "from", "", "the URL of an MCP server, or the URL or file of an OpenAPI 3 document")
	flags.StringVar(&o.url, "url", "", "a REST server's base URL, if it is not the document's first server; with --from-transcripts, the MCP server's URL")
	flags.StringVar(&o.document, "document", "", "the URL where the gateway reads the document, if it is not --from")
	flags.StringVar(&o.name, "name", "", "the station's name")
	flags.StringArrayVar(&o.tools, "tool", nil, "keep only the tools with this name, where * matches any text; may be repeated")
	flags.StringArrayVar(&o.resources, "resource", nil, "pass on an MCP server's resources with this URI, where * matches any text; may be repeated")
	flags.StringArrayVar(&o.prompts, "prompt", nil, "pass on an MCP server's prompts with this name, where * matches any text; may be repeated")
	flags.BoolVar(&o.keepQuery, "keep-query", false, "print a URL's query even if it may hold a credential")
	flags.DurationVar(&o.timeout, "timeout", 30*time.Second, "how long to wait for the server")
	o.connectionFlags.addTo(flags)
	o.initTranscriptFlags.addTo(flags)
	cmd.MarkFlagsOneRequired("from", "command", "from-transcripts")
	for _, forServer := range []string{"from", "command", "document"} {
		cmd.MarkFlagsMutuallyExclusive("from-transcripts", forServer)
	}
	cmd.MarkFlagsMutuallyExclusive("per-caller", "token-url")
	for _, forHTTP := range []string{"from", "url", "document", "header", "query", "per-caller", "token-url", "ca-file", "client-cert", "proxy"} {
		cmd.MarkFlagsMutuallyExclusive("command", forHTTP)
	}
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("name"), cmd.RegisterFlagCompletionFunc("from", completeDataFiles)))
	return cmd
}

func (o *initOptions) run(cmd *cobra.Command, args []string) (err error) {
	if len(validation.IsDNS1035Label(o.name)) > 0 {
		return usagef("--name is not a valid station name: use at most 63 lower-case letters, digits and hyphens, and start with a letter")
	}
	for flag, value := range map[string]string{"--url": o.url, "--document": o.document, "--token-url": o.client.TokenURL, "--proxy": o.proxy} {
		if value != "" {
			err = cmp.Or(err, o.checkAddress(flag, value))
		}
	}
	if err := cmp.Or(err, o.checkTranscriptFlags()); err != nil {
		return err
	}
	if o.reach, err = o.connection(o.name, args); err != nil {
		return err
	}
	o.log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	server, notes, err := o.discover(cmd)
	if err != nil {
		return err
	}
	if server.Settings, server.OIDC = o.reach.spec, o.reach.oidc; server.OIDC != nil {
		notes = append(notes, "spec.auth.oidc has the issuer and an audience of --subject-token. Check that callers' tokens have the same.")
	}
	if err := o.exposeContent(&server); err != nil {
		return err
	}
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

// exposeContent applies --resource and --prompt.
func (o *initOptions) exposeContent(server *scaffold.Server) error {
	if server.Document != "" {
		if len(o.resources)+len(o.prompts) > 0 {
			return usagef("--resource and --prompt are for an MCP server, and --from is an OpenAPI document")
		}
		return nil
	}
	settings := cmp.Or(server.Settings.MCP, &v1alpha1.MCPServer{})
	for _, uri := range o.resources {
		settings.Resources = append(settings.Resources, v1alpha1.ExposedResource{URI: uri})
	}
	for _, name := range o.prompts {
		settings.Prompts = append(settings.Prompts, v1alpha1.ExposedPrompt{Name: name})
	}
	server.Settings.MCP = settings
	return nil
}

// checkAddress validates a URL. Its errors never quote the URL, which may contain a password.
func (o *initOptions) checkAddress(flag, written string) error {
	switch address, err := url.Parse(written); {
	case err != nil || !isHTTP(address):
		return usagef("%s takes an http or https URL", flag)
	case address.User != nil:
		header := cmp.Or(map[string]string{"--proxy": "Proxy-Authorization"}[flag], "Authorization")
		return usagef("%s holds credentials, which the Station would show: give them with --header '%s: Basic ...'", flag, header)
	case !o.keepQuery && (upstream.HasQueryCredential(written) || upstream.HasQueryCredential("?"+address.EscapedFragment())):
		return usagef("the query of %s may hold a credential, which the Station would show: give it with --query name=value, or with --header "+
			"if the server also accepts it there. If it is not a secret, add --keep-query", flag)
	}
	return nil
}

func isHTTP(address *url.URL) bool {
	return (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
}

// filterTools keeps the tools that match the --tool patterns.
func filterTools[T any](tools []T, nameOf func(T) string, patterns []string) ([]T, error) {
	if len(patterns) == 0 {
		return tools, nil
	}
	picked := map[string]bool{}
	for _, pattern := range patterns {
		var matched bool
		var names []string
		for _, tool := range tools {
			names = append(names, nameOf(tool))
			if wildcard.Match(pattern, nameOf(tool)) {
				picked[nameOf(tool)], matched = true, true
			}
		}
		if !matched {
			return nil, fmt.Errorf("no tool matches --tool %q: %s", pattern, nameHint(pattern, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(tools), func(tool T) bool { return !picked[nameOf(tool)] }), nil
}
