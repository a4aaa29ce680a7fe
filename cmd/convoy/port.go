package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"convoy.dev/convoy/internal/exactjson"
)

// port is one of a gateway's two, with a token for it.
type port struct{ url, token string }

// send makes a request, and turns an answer that is no success into an error. The caller closes the body.
func (p *port) send(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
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
	return nil, fmt.Errorf("the station answered %s: %s", response.Status, bytes.TrimSpace(reason))
}

// get decodes an answer into target.
func (p *port) get(ctx context.Context, path string, query url.Values, target any) error {
	return p.exchange(ctx, http.MethodGet, path, query, nil, target)
}

// post sends a value as JSON.
func (p *port) post(ctx context.Context, path string, value any) error {
	return p.exchange(ctx, http.MethodPost, path, nil, bytes.NewReader(exactjson.Encode(value)), nil)
}

func (p *port) exchange(ctx context.Context, method, path string, query url.Values, body io.Reader, target any) error {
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
