package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"convoy.dev/convoy/internal/scaffold"
	"convoy.dev/convoy/runtime/upstream"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// discover finds out what --from is, and which tools it has. The notes say what was guessed or left out.
func (o *initOptions) discover(ctx context.Context, header http.Header) (server scaffold.Server, notes []string, err error) {
	for flag, value := range map[string]string{"--url": o.url, "--document": o.document} {
		if value != "" {
			err = cmp.Or(err, o.checkAddress(flag, value))
		}
	}
	if err != nil {
		return server, nil, err
	}
	if !o.fromURL() {
		content, err := readFile(o.from, openapi.MaxBytes)
		if unopened, ok := errors.AsType[*fs.PathError](err); ok && strings.ContainsAny(o.from, "?@") {
			err = unopened.Err // Drop the path, which may be a URL with a credential but no scheme.
		}
		if err != nil {
			return server, nil, fmt.Errorf("--from is neither an http or https URL nor a file: %w", err)
		}
		if server, notes, err = o.discoverFromDocument(content, header); err != nil {
			err = fmt.Errorf("%s: %w", o.from, err)
		}
		return server, notes, err
	}
	if err := o.checkAddress("--from", o.from); err != nil {
		return server, nil, err
	}
	var notMCP error
	if !o.namesDocument() {
		tools, err := upstream.Discover(ctx, o.from, header, o.timeout)
		if err == nil {
			tools, err = filterTools(tools, func(tool upstream.Tool) string { return tool.Name }, o.tools)
			return scaffold.Server{URL: o.from, Tools: tools}, nil, err
		}
		if errors.Is(err, upstream.ErrNoTools) {
			return server, nil, err
		}
		notMCP = fmt.Errorf("as an MCP server: %w", err)
	}
	// Try without the headers first: the host of a public document should not receive the API's credentials.
	content, err := upstream.FetchDocument(ctx, o.from, nil, o.timeout)
	if err != nil && len(header) > 0 && (o.url == "" || upstream.SameOrigin(o.url, o.from)) {
		content, err = upstream.FetchDocument(ctx, o.from, header, o.timeout)
	}
	if err == nil {
		server, notes, err = o.discoverFromDocument(content, header)
	}
	if err != nil && notMCP != nil {
		err = fmt.Errorf("--from cannot be read\n  %w\n  as an OpenAPI document: %w", notMCP, err)
	}
	return server, notes, err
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

func (o *initOptions) discoverFromDocument(content []byte, header http.Header) (server scaffold.Server, notes []string, err error) {
	document, err := openapi.Parse(content, slices.Collect(maps.Keys(header)))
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
