// Package embeddings is the client of a sentence-embedding server that speaks OpenAI's wire format.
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
)

const (
	// batchSize is the most texts that the usual servers take at once by default.
	batchSize = 32
	// textBytes keeps a text within the 512 tokens of the smaller models.
	textBytes = 1024
	// cachedTexts take 24 MiB at 1,536 dimensions.
	cachedTexts = 4096
	answerBytes = 4 << 20
	// batchPatience is the least time that a batch gets: nobody waits for it.
	batchPatience = 30 * time.Second
)

// Client is safe for concurrent use. Its errors hold no secret and no request's text.
type Client struct {
	server v1alpha1.Embeddings
	token  func() (string, error)
	cache  *lru.Cache
}

// A redirect could take the token, or the texts, to another host.
var web = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// New returns a client. token gives the bearer token as it reads now, or "" for none.
func New(server v1alpha1.Embeddings, token func() (string, error)) *Client {
	return &Client{server: server, token: token, cache: lru.New(cachedTexts)}
}

// One gives a text's vector, within the server's time-out. The caller must not change it.
func (c *Client) One(ctx context.Context, text string) ([]float32, error) {
	if vector, cached := c.cache.Get(clip(text)); cached {
		return vector.([]float32), nil
	}
	vectors, err := c.fetch(ctx, []string{text}, c.server.Timeout.Duration)
	if err != nil {
		return nil, err
	}
	return vectors[0], nil
}

// Fill adds to known the vector of each text that it lacks. After an error, it holds those that came.
func (c *Client) Fill(ctx context.Context, known map[string][]float32, texts []string) error {
	var missing []string
	for _, text := range texts {
		if vector, cached := c.cache.Get(clip(text)); cached {
			known[text] = vector.([]float32)
		} else if known[text] == nil {
			missing = append(missing, text)
		}
	}
	slices.Sort(missing)
	for batch := range slices.Chunk(slices.Compact(missing), batchSize) {
		vectors, err := c.fetch(ctx, batch, max(batchPatience, c.server.Timeout.Duration))
		if err != nil {
			return err
		}
		for i, text := range batch {
			known[text] = vectors[i]
		}
	}
	return nil
}

func clip(text string) string { return strings.ToValidUTF8(text[:min(len(text), textBytes)], "") }

func (c *Client) fetch(ctx context.Context, texts []string, timeout time.Duration) ([][]float32, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	input := make([]string, len(texts))
	for i, text := range texts {
		input[i] = clip(text)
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
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server.URL, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its url does not parse")
	}
	request.Header.Set("Content-Type", "application/json")
	token, err := c.token()
	if err != nil {
		return nil, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := web.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, failed.Err // The URL's query may hold a key.
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, answerBytes+1))
	if len(body) > answerBytes {
		return nil, fmt.Errorf("its answer is past the limit of %d MiB", answerBytes>>20)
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
		return nil, fmt.Errorf("it must have one vector, all of one length, for each of the %d texts", count)
	}
	return vectors, nil
}
