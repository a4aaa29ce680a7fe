package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// openAPILister lists a REST server's tools from its OpenAPI document, which it parses only when it changes.
type openAPILister struct {
	server *server
	// The remaining fields describe the last document that was parsed successfully.
	tools         map[string]*tool
	secretHeaders []string
	digest        [sha256.Size]byte
	etag          string
}

func (d *openAPILister) list(ctx context.Context) (map[string]*tool, error) {
	current := d.server.settings.Load()
	if current.secretUnreadable {
		return nil, errors.New(reasonSecretUnreadable)
	}
	header, secretHeaders := http.Header{}, slices.Sorted(maps.Keys(current.header))
	if SameOrigin(d.server.document, d.server.url) {
		maps.Copy(header, current.header)
	}
	reusable := d.tools != nil && slices.Equal(secretHeaders, d.secretHeaders)
	if reusable && d.etag != "" {
		header.Set("If-None-Match", d.etag)
	}
	got, err := fetchDocument(ctx, d.server.reads, d.server.document, header, current)
	if err != nil {
		return nil, fmt.Errorf("its OpenAPI document cannot be fetched: %w", err)
	}
	if digest := sha256.Sum256(got.body); !reusable || got.status != http.StatusNotModified && digest != d.digest {
		document, err := openapi.Parse(got.body, secretHeaders)
		if err != nil {
			return nil, fmt.Errorf("its OpenAPI document cannot be read: %s", current.secrets.sanitize(err.Error()))
		}
		d.tools, d.secretHeaders, d.digest, d.etag = map[string]*tool{}, secretHeaders, digest, ""
		for _, operation := range document.Operations {
			d.tools[operation.Name] = operationTool(operation)
		}
	}
	if got.status != http.StatusNotModified {
		d.etag = got.header.Get("ETag")
	}
	return d.tools, nil
}

func operationTool(operation *openapi.Operation) *tool {
	return &tool{operation: operation, schema: sync.OnceValues(func() (*inputschema.Schema, error) {
		if operation.Err != nil {
			return nil, operation.Err
		}
		return compile(operation.Schema())
	})}
}

// DescribeOperation describes a REST server's operation in the same way that Discover describes an MCP server's
// tool.
func DescribeOperation(operation *openapi.Operation) Tool {
	info := Tool{Name: operation.Name, Description: operation.Description, ReadOnly: operation.ReadOnly()}
	if _, err := operationTool(operation).schema(); err != nil {
		info.SchemaError = truncate(err.Error())
	}
	return info
}

// FetchDocument gets an OpenAPI document once, as a gateway would.
func FetchDocument(ctx context.Context, url string, header http.Header, timeout time.Duration) ([]byte, error) {
	got, err := fetchDocument(ctx, newTransport(false), url, header, newSettings(address{document: url}, timeout, header))
	return got.body, err
}

func fetchDocument(ctx context.Context, transport *http.Transport, url string, header http.Header, current *settings) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, current.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, errors.New("its URL is malformed")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8")
	switch got := send(transport, request, openapi.MaxBytes); {
	case errors.As(got.transportErr, new(*http.MaxBytesError)):
		return answer{}, fmt.Errorf("it exceeds the limit of %d MiB", openapi.MaxBytes>>20)
	case got.transportErr != nil || got.status != http.StatusOK && got.status != http.StatusNotModified:
		return answer{}, errors.New(classifyFailure(ctx, got.transportErr, got.deliveryState, current).Reason)
	default:
		return got, nil
	}
}
