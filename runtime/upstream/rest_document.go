package upstream

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"sync"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/protocol/toolcall"
	"convoy.dev/convoy/runtime/upstream/openapi"
)

// documentVersion identifies what a REST server's tools were made from.
type documentVersion struct {
	reserved openapi.Reserved
	digest   [sha256.Size]byte
	etag     string
}

// Reserved returns the parameters that the gateway sets in a request to the upstream, and that an agent may not.
func Reserved(spec v1alpha1.Upstream) (reserved openapi.Reserved) {
	for _, header := range spec.Headers {
		reserved.Headers = append(reserved.Headers, http.CanonicalHeaderKey(header.Name))
	}
	if header := spec.Auth.Header(); header != "" {
		reserved.Headers = append(reserved.Headers, http.CanonicalHeaderKey(header))
	}
	for _, parameter := range spec.Query {
		reserved.Query = append(reserved.Query, parameter.Name)
	}
	return reserved
}

// listREST lists a REST server's tools from its OpenAPI document, which it parses only if it differs from the last.
func (s *server) listREST(ctx context.Context, last *listing) (*listing, error) {
	version := documentVersion{reserved: Reserved(s.settings.Load().spec)}
	reusable, etag := last.tools != nil && reflect.DeepEqual(version.reserved, last.document.reserved), ""
	if reusable && !s.perCaller { // A server may give one ETag to documents that differ between callers.
		etag = last.document.etag
	}
	got, used, err := s.fetchDocument(ctx, etag)
	if err != nil {
		return nil, fmt.Errorf("its OpenAPI document cannot be fetched: %w", err)
	}
	if version.digest, version.etag = sha256.Sum256(got.body), got.header.Get("ETag"); etag != "" && got.status == http.StatusNotModified {
		return last, nil
	}
	if reusable && version.digest == last.document.digest {
		return &listing{last.tools, version}, nil
	}
	document, err := openapi.Parse(got.body, version.reserved)
	if err != nil {
		return nil, fmt.Errorf("its OpenAPI document cannot be read: %s", used.secrets.sanitize(err.Error()))
	}
	tools := map[string]*tool{}
	for _, operation := range document.Operations {
		tools[operation.Name] = operationTool(operation)
	}
	return &listing{tools, version}, nil
}

func operationTool(operation *openapi.Operation) *tool {
	return &tool{operation: operation, details: func() toolcall.Details { return toolcall.Details{} }, schema: sync.OnceValues(func() (*inputschema.Schema, error) {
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

// fetchDocument gets the OpenAPI document. It needs a credential only if the server itself serves that.
func (s *server) fetchDocument(ctx context.Context, etag string) (_ answer, used *settings, err error) {
	if used = s.settings.Load(); used.unusable != nil || SameOrigin(s.document, s.url) {
		if used, err = s.authorized(ctx); err != nil {
			return answer{}, nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.document, nil)
	if err != nil {
		return answer{}, nil, errors.New("its URL is malformed")
	}
	if request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.8"); etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	got := s.send(used, request, false, anywhereUnder("/"), openapi.MaxBytes)
	switch s.discardToken(ctx, used, got.status); {
	case errors.As(got.transportErr, new(*http.MaxBytesError)):
		return answer{}, nil, fmt.Errorf("it exceeds the limit of %d MiB", openapi.MaxBytes>>20)
	case got.transportErr != nil || got.status != http.StatusOK && got.status != http.StatusNotModified:
		return answer{}, nil, errors.New(classifyFailure(ctx, got.transportErr, got.deliveryState, used).Reason)
	default:
		return got, used, nil
	}
}
