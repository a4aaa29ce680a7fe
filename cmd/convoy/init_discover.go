package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/runtime/upstream"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// maxMoves is how many redirects init follows to find an MCP server's own URL.
const maxMoves = 5

// discover finds out what --from is, and which tools it has. The notes say what was guessed or left out.
func (o *initOptions) discover(cmd *cobra.Command) (server scaffold.Server, notes []string, err error) {
	if len(o.transcripts) > 0 {
		return o.discoverFromTranscripts(cmd)
	}
	ctx := cmd.Context()
	if o.command != "" {
		return o.discoverMCP(ctx)
	}
	if !o.fromURL() {
		content, err := readFile(o.from, openapi.MaxBytes)
		if unopened, ok := errors.AsType[*fs.PathError](err); ok && strings.ContainsAny(o.from, "?@") {
			err = unopened.Err // Drop the path, which may be a URL with a credential but no scheme.
		}
		if err != nil {
			return server, nil, fmt.Errorf("--from is neither an http or https URL nor a file: %w", err)
		}
		if server, notes, err = o.discoverFromDocument(content); err != nil {
			err = fmt.Errorf("%s: %w", o.from, err)
		}
		return server, notes, err
	}
	if err := o.checkAddress("--from", o.from); err != nil {
		return server, nil, err
	}
	var notMCP error
	if !o.namesDocument() {
		if server, notes, err = o.discoverMCP(ctx); err == nil || errors.As(err, new(finalError)) {
			return server, notes, err
		}
		notMCP = fmt.Errorf("as an MCP server: %w", err)
	}
	content, err := o.fetchDocument(ctx)
	if err == nil {
		server, notes, err = o.discoverFromDocument(content)
	}
	if err != nil && notMCP != nil {
		err = fmt.Errorf("--from cannot be read\n  %w\n  as an OpenAPI document: %w", notMCP, err)
	}
	return server, notes, err
}

// finalError is an error from a server that is known to speak MCP, so that there is nothing else to try.
type finalError struct{ error }

func (e finalError) Unwrap() error { return e.error }

// probe returns a probe for the upstream at an address. Exactly one of the arguments is set.
func (o *initOptions) probe(mcp *v1alpha1.MCPServer, rest *v1alpha1.OpenAPIServer) *upstream.Probe {
	spec := o.reach.spec
	spec.MCP, spec.OpenAPI, spec.Timeout.Duration = mcp, rest, o.timeout
	return &upstream.Probe{Spec: spec, Values: o.reach.values(), Caller: o.reach.caller, Logger: o.log}
}

// discoverMCP lists an MCP server's tools. If the server redirects within its origin, the station gets the final URL.
func (o *initOptions) discoverMCP(ctx context.Context) (server scaffold.Server, notes []string, err error) {
	at := cmp.Or(o.reach.spec.MCP.DeepCopy(), &v1alpha1.MCPServer{URL: o.from})
	var found upstream.Discovery
	for range maxMoves {
		probe := o.probe(at, nil)
		found, err = probe.Discover(ctx)
		to := probe.Redirect()
		if to == nil {
			break
		}
		if !upstream.SameOrigin(to.String(), o.from) || o.checkAddress("", to.String()) != nil {
			err = withRedirect(err, to)
			break
		}
		at.URL, notes = to.String(), []string{fmt.Sprintf("The server redirects to %s, so the station uses that URL.", to)}
		if err == nil {
			break
		}
	}
	if err == nil {
		if found.Tools, err = filterTools(found.Tools, func(tool upstream.Tool) string { return tool.Name }, o.tools); err != nil {
			err = finalError{err}
		}
	} else if errors.Is(err, upstream.ErrNoTools) || errors.Is(err, upstream.ErrOldTransport) {
		err = finalError{err}
	}
	if found.HasResources && len(o.resources) == 0 || found.HasPrompts && len(o.prompts) == 0 {
		notes = append(notes, "The server may also have resources or prompts. The station passes on only those that you name with --resource and --prompt.")
	}
	return scaffold.Server{URL: at.URL, Tools: found.Tools}, notes, err
}

// withRedirect adds to an error where the server redirects to, without the parts of that URL that may hold a credential.
func withRedirect(err error, to *url.URL) error {
	if err == nil || to == nil {
		return err
	}
	return fmt.Errorf("%w. It redirects to %s: if you trust that address, give it with --from", err, &url.URL{Scheme: to.Scheme, Host: to.Host, Path: to.Path})
}

// fetchDocument tries without credentials first, because the host of a public document should not receive those of the API.
func (o *initOptions) fetchDocument(ctx context.Context) ([]byte, error) {
	probe := o.probe(nil, &v1alpha1.OpenAPIServer{Document: o.from})
	content, err := probe.FetchDocument(ctx)
	reserved := upstream.Reserved(o.reach.spec)
	if err != nil && len(reserved.Headers)+len(reserved.Query) > 0 && (o.url == "" || upstream.SameOrigin(o.url, o.from)) {
		probe.Spec.OpenAPI.URL = o.from
		content, err = probe.FetchDocument(ctx)
	}
	return content, withRedirect(err, probe.Redirect())
}

func (o *initOptions) fromURL() bool { return strings.Contains(o.from, "://") }

func (o *initOptions) namesDocument() bool {
	address, err := url.Parse(o.from)
	return o.url != "" || o.document != "" || err == nil && slices.Contains([]string{".json", ".yaml", ".yml"}, strings.ToLower(path.Ext(address.Path)))
}

func readFile(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(name, file, limit)
}

func readAtMost(name string, from io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return content, err
}

func (o *initOptions) discoverFromDocument(content []byte) (server scaffold.Server, notes []string, err error) {
	document, err := openapi.Parse(content, upstream.Reserved(o.reach.spec))
	if err != nil {
		return server, nil, err
	}
	operations, err := filterTools(document.Operations, func(operation *openapi.Operation) string { return operation.Name }, o.tools)
	if err != nil {
		return server, nil, err
	}
	// If only the operations name servers, use those of the first operation.
	bases := document.Servers
	if !slices.ContainsFunc(operations, func(operation *openapi.Operation) bool { return operation.Servers == nil }) {
		bases = operations[0].Servers
	}
	base := cmp.Or(append(slices.Clip(bases), "/")...)
	server, notes = o.resolveURLs(base)
	if err := o.checkAddress("the document's server (which --url can replace)", server.URL); err != nil {
		return scaffold.Server{}, nil, err
	}
	for _, operation := range operations {
		switch {
		case operation.Err != nil:
			notes = append(notes, fmt.Sprintf("%q is left out, because %v.", operation.Name, operation.Err))
		case !operation.IsOn(base, server.Document):
			notes = append(notes, fmt.Sprintf("%q is left out, because it is on another server.", operation.Name))
		default:
			server.Tools = append(server.Tools, upstream.DescribeOperation(operation))
		}
	}
	if len(server.Tools) == 0 {
		err = errors.New("no operation can be called:\n" + strings.Join(notes, "\n"))
	}
	return server, notes, err
}

// resolveURLs works out the URLs of the server and of the document, from the flags and the document's base URL.
func (o *initOptions) resolveURLs(base string) (server scaffold.Server, notes []string) {
	server = scaffold.Server{URL: o.url, Document: o.document}
	if server.Document == "" && o.fromURL() {
		server.Document = o.from
	}
	if server.URL == "" {
		// A base may be relative to where the document is served.
		at, _ := url.Parse(cmp.Or(server.Document, "http://"+o.name)) // Both were checked.
		resolved, err := at.Parse(openapi.KnownPart(base))
		if err != nil || !isHTTP(resolved) {
			resolved = &url.URL{Scheme: at.Scheme, Host: at.Host}
		}
		if server.URL = strings.TrimSuffix(resolved.String(), "/"); err != nil || openapi.KnownPart(base) != base || server.Document == "" && resolved.Host == o.name {
			notes = append(notes, fmt.Sprintf("The document does not say where its server is, so url is %s: change it, or give --url.", server.URL))
		}
	}
	if server.Document == "" {
		server.Document, _ = url.JoinPath(server.URL, url.PathEscape(filepath.Base(o.from)))
		notes = append(notes, fmt.Sprintf("The gateway reads the document over HTTP, at %s: serve it there, or give --document.", server.Document))
	}
	return server, notes
}
