// Package embeddings is a client for sentence-embedding servers that use OpenAI's wire format.
package embeddings

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/utils/lru"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/internal/exactjson"
)

const (
	// batchSize is the largest batch that common servers accept by default.
	batchSize = 32
	// maxTextBytes keeps a text within the 512-token limit of the smaller models.
	maxTextBytes = 1024
	// cacheSize entries take 24 MiB at 1,536 dimensions.
	cacheSize        = 4096
	maxResponseBytes = 4 << 20
	// minBatchTimeout can be long, because no caller's request waits for a batch.
	minBatchTimeout = 30 * time.Second
)

// Client is safe for concurrent use. Its errors never contain a secret or the text of a request.
type Client struct {
	server v1alpha1.Embeddings
	token  func() (string, error)
	cache  *lru.Cache
}

// httpClient does not follow redirects, which could send the token or the texts to another host.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// New returns a client. token returns the current bearer token, or "" if there is none.
func New(server v1alpha1.Embeddings, token func() (string, error)) *Client {
	return &Client{server: server, token: token, cache: lru.New(cacheSize)}
}

// Embed returns the vector of one text, within the configured timeout. The caller must not modify it.
func (c *Client) Embed(ctx context.Context, text string) ([]float32, error) {
	if vector, cached := c.cache.Get(truncate(text)); cached {
		return vector.([]float32), nil
	}
	vectors, err := c.fetch(ctx, []string{text}, c.server.Timeout.Duration)
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// Fill adds the vector of each text to known, and fetches only those that are missing. After an error, known
// holds the vectors that were received.
func (c *Client) Fill(ctx context.Context, known map[string][]float32, texts []string) error {
	var missing []string
	for _, text := range texts {
		if vector, cached := c.cache.Get(truncate(text)); cached {
			known[text] = vector.([]float32)
		} else if known[text] == nil {
			missing = append(missing, text)
		}
	}
	slices.Sort(missing)
	for batch := range slices.Chunk(slices.Compact(missing), batchSize) {
		vectors, err := c.fetch(ctx, batch, max(minBatchTimeout, c.server.Timeout.Duration))
		if err != nil {
			return err
		}
		for i, text := range batch {
			known[text] = vectors[i]
		}
	}
	return nil
}

func truncate(text string) string {
	return strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")
}

func (c *Client) fetch(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	input := make([]string, len(texts))
	for i, text := range texts {
		input[i] = truncate(text)
	}
	body, err := c.post(ctx, map[string]any{"model": c.server.Model, "input": input, "encoding_format": "float"})
	if err != nil {
		return nil, fmt.Errorf("the embeddings server: %w", err)
	}
	vectors, err := decode(body, len(texts))
	if err != nil {
		return nil, fmt.Errorf("the embeddings server's answer: %w", err)
	}
	for i, text := range input {
		c.cache.Add(text, vectors[i])
	}
	return vectors, nil
}

func (c *Client) post(ctx context.Context, payload any) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server.URL, bytes.NewReader(exactjson.Encode(payload)))
	if err != nil {
		return nil, errors.New("its url is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := httpClient.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The URL's query may hold a key.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	if len(body) > maxResponseBytes {
		return nil, fmt.Errorf("its answer exceeds the limit of %d MiB", maxResponseBytes>>20)
	}
	return body, err
}

func decode(body []byte, count int) ([][]float32, error) {
	var answer struct {
		Data []struct {
			Index     int       `json:"index"`
			Embedding []float32 `json:"embedding"`
		} `json:"data"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return nil, err
	}
	vectors := make([][]float32, count)
	for _, entry := range answer.Data {
		if entry.Index >= 0 && entry.Index < count {
			vectors[entry.Index] = entry.Embedding
		}
	}
	if len(answer.Data) != count || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 || len(v) != len(vectors[0]) }) {
		return nil, fmt.Errorf("it must have one vector for each of the %d texts, all of the same length", count)
	}
	return vectors, nil
}
