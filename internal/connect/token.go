package connect

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode"

	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	// defaultTokenTTL is how long a token with no expiry time is cached.
	defaultTokenTTL = time.Minute
	// fetchTimeout is long enough for a person to sign in.
	fetchTimeout = 2 * time.Minute
)

// Token is a bearer token that is fetched again before it expires.
type Token struct {
	// Source describes where the token comes from, for error messages.
	Source string
	// fetch is nil if there is no token. If uncached is true, fetch is cheap and is called for each request.
	fetch    func(context.Context) ([]byte, error)
	uncached bool

	mutex   sync.Mutex
	value   string
	renewAt time.Time
}

// FromVariable returns the token in an environment variable. The token is empty if the variable is not set.
func FromVariable(name string) *Token {
	value := os.Getenv(name)
	if value == "" {
		return &Token{Source: name + ", which is not set"}
	}
	return &Token{Source: name, uncached: true, fetch: func(context.Context) ([]byte, error) { return []byte(value), nil }}
}

// FromFile returns a token that is read from the file for each request.
func FromFile(path string) *Token {
	return &Token{Source: path, uncached: true, fetch: func(context.Context) ([]byte, error) { return os.ReadFile(path) }}
}

// FromCommand returns a token that is the output of a shell command.
func FromCommand(line string) *Token {
	return &Token{Source: "--token-command", fetch: func(ctx context.Context) ([]byte, error) {
		command := exec.CommandContext(ctx, "sh", "-c", line)
		if runtime.GOOS == "windows" {
			command = exec.CommandContext(ctx, "cmd", "/C", line)
		}
		command.Stderr, command.WaitDelay = os.Stderr, time.Second
		return command.Output()
	}}
}

// FromServiceAccount returns a token that the API server issues for the service account and the given audience.
func FromServiceAccount(accounts corev1client.ServiceAccountInterface, name, audience string) *Token {
	return &Token{Source: "the service account " + name, fetch: func(ctx context.Context) ([]byte, error) {
		issued, err := accounts.CreateToken(ctx, name, &authenticationv1.TokenRequest{
			Spec: authenticationv1.TokenRequestSpec{Audiences: []string{audience}, ExpirationSeconds: new(int64(600))},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		return []byte(issued.Status.Token), nil
	}}
}

// Get returns the token, or "" if there is none.
func (t *Token) Get(ctx context.Context) (string, error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	now := time.Now().Round(0) // The monotonic clock stops while a laptop sleeps.
	if t.fetch == nil || !t.uncached && now.Before(t.renewAt) {
		return t.value, nil
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	text, err := t.fetch(ctx)
	if err == nil {
		text, _, err = transform.Bytes(textunicode.BOMOverride(transform.Nop), text)
	}
	value := strings.TrimSpace(string(text))
	if err == nil && (value == "" || strings.ContainsFunc(value, unicode.IsControl)) {
		err = errors.New("it must be one line of text")
	}
	if err != nil {
		return "", fmt.Errorf("getting the token from %s: %w", t.Source, err)
	}
	t.value, t.renewAt = value, renewalTime(value, now)
	return value, nil
}

// Invalidate makes the next Get fetch the token again.
func (t *Token) Invalidate() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.renewAt = time.Time{}
}

// renewalTime returns the time halfway to a JWT's expiry, which allows for clock skew.
func renewalTime(token string, now time.Time) time.Time {
	var claims struct {
		Expiry int64 `json:"exp"`
	}
	if parts := strings.Split(token, "."); len(parts) == 3 {
		if payload, err := base64.RawURLEncoding.DecodeString(parts[1]); err == nil && json.Unmarshal(payload, &claims) == nil && claims.Expiry > 0 {
			return now.Add(time.Unix(claims.Expiry, 0).Sub(now) / 2)
		}
	}
	return now.Add(defaultTokenTTL)
}
