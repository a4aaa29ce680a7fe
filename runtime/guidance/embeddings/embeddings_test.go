package embeddings

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
)

func newTestClient(t *testing.T, timeout time.Duration, handler http.HandlerFunc) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(v1alpha1.Embeddings{URL: server.URL + "/v1/embeddings?key=hush", Model: "mini", Timeout: metav1.Duration{Duration: timeout}},
		func() (string, error) { return "hush", nil })
}

func TestTextsAreSentInBatchesAndOnlyOnce(t *testing.T) {
	var batches []int
	client := newTestClient(t, time.Minute, func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Model string
			Input []string
		}
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil || request.Model != "mini" || r.Header.Get("Authorization") != "Bearer hush" {
			t.Errorf("got %+v, %v, %v", request, err, r.Header)
		}
		batches = append(batches, len(request.Input))
		var data []string
		for i, text := range slices.Backward(request.Input) {
			data = append(data, fmt.Sprintf(`{"index": %d, "embedding": [%d]}`, i, len(text)))
		}
		fmt.Fprintf(w, `{"data": [%s]}`, strings.Join(data, ","))
	})
	var texts []string
	for i := range 140 {
		texts = append(texts, strings.Repeat("a", 1+i%70))
	}
	known := map[string][]float32{}
	if err := client.Fill(t.Context(), known, texts); err != nil {
		t.Fatal(err)
	}
	for _, text := range texts {
		if vector, err := client.Embed(t.Context(), text); err != nil || vector[0] != float32(len(text)) || known[text][0] != vector[0] {
			t.Fatalf("%s: got %v, %v and %v", text, vector, err, known[text])
		}
	}
	if !slices.Equal(batches, []int{32, 32, 6}) {
		t.Errorf("the batches were %v", batches)
	}
}

func TestErrorsNameTheirCauseAndContainNoSecret(t *testing.T) {
	answer := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"status 401":        func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "bad key hush", http.StatusUnauthorized) },
		"status 307":        func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusTemporaryRedirect) },
		"invalid character": answer("<html>"),
		"one vector":        answer(`{"data": [{"index": 5, "embedding": [1]}]}`),
		"exceeds the limit": answer(strings.Repeat(" ", maxResponseBytes+1)),
	} {
		if _, err := newTestClient(t, time.Minute, handler).Embed(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	hangs := newTestClient(t, time.Millisecond, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	if _, err := hangs.Embed(t.Context(), "a"); err == nil || !strings.Contains(err.Error(), "deadline") || strings.Contains(err.Error(), "hush") {
		t.Errorf("a server that hangs: got %v", err)
	}
}
