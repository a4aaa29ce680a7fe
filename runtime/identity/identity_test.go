package identity_test

import (
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"testing"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/runtime/identity"
	"convoy.dev/convoy/runtime/protocol"
)

type secrets map[string]string

func (s secrets) read(ref v1alpha1.SecretKeyRef) (string, error) {
	if value, found := s[ref.Key]; found {
		return value, nil
	}
	return "", fmt.Errorf("no key %q", ref.Key)
}

func (s secrets) values() identity.Values { return identity.Values{Secret: s.read} }

func tokensOf(names ...string) v1alpha1.Auth {
	var auth v1alpha1.Auth
	for _, name := range names {
		auth.Tokens = append(auth.Tokens, v1alpha1.Token{
			Name: name, Groups: []string{"staff"}, SecretKeyRef: v1alpha1.SecretKeyRef{Name: "callers", Key: name},
		})
	}
	return auth
}

// expect checks who sends these Authorization headers: a caller's id, or an error.
func expect(t *testing.T, callers *identity.Authenticator, want any, authorization ...string) {
	t.Helper()
	caller, err := callers.Caller(t.Context(), http.Header{"Authorization": authorization})
	wantErr, _ := want.(error)
	wantID, _ := want.(string)
	if !errors.Is(err, wantErr) || caller.ID != wantID {
		t.Errorf("%.40q: got %q, %v; want %v", authorization, caller.ID, err, want)
	}
}

func TestStaticTokens(t *testing.T) {
	callers := identity.New("shop", nil, slog.New(slog.DiscardHandler))
	expect(t, callers, identity.ErrUnavailable, "Bearer of-ana")
	if err := callers.Apply(tokensOf("ana", "bob"), nil, secrets{"ana": "of-ana\n", "bob": "of-bob\r\n"}.values()); err != nil {
		t.Fatal(err)
	}
	expect(t, callers, "ana", "Bearer of-ana")
	expect(t, callers, "bob", "bearer  of-bob")
	expect(t, callers, identity.ErrNoToken)
	for _, bad := range []string{"Bearer of-an", "Bearer of-anaa", "Bearer OF-ANA", "Bearer ", "", "of-ana", "Basic of-ana", "Bearer a.b.c"} {
		expect(t, callers, identity.ErrBadToken, bad)
	}
	expect(t, callers, identity.ErrBadToken, "Bearer of-ana", "Bearer of-bob")
	if caller, _ := callers.Caller(t.Context(), http.Header{"Authorization": {"Bearer of-ana"}}); !slices.Equal(caller.Groups, []string{"staff"}) {
		t.Errorf("groups: %v", caller.Groups)
	}

	_ = callers.Apply(tokensOf("ana"), nil, secrets{"ana": "rotated"}.values())
	expect(t, callers, "ana", "Bearer rotated")
	expect(t, callers, identity.ErrBadToken, "Bearer of-ana")
	expect(t, callers, identity.ErrBadToken, "Bearer of-bob")
}

func TestInvalidTokensAreRejectedAndTheOthersStillWork(t *testing.T) {
	callers := identity.New("shop", nil, slog.New(slog.DiscardHandler))
	auth := tokensOf("good", "empty", "absent", "twin1", "twin2", "twin3", "anonymous")
	auth.Anonymous = true
	err := callers.Apply(auth, nil, secrets{
		"good": "t-good", "empty": "\n", "twin1": "t-same", "twin2": "t-same\n", "twin3": "t-same", "anonymous": "t-anon",
	}.values())
	for _, name := range []string{"empty", "absent", "twin1", "twin2", "twin3", "anonymous"} {
		if err == nil || !strings.Contains(err.Error(), `caller "`+name+`"`) || strings.Contains(err.Error(), "t-same") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	expect(t, callers, "good", "Bearer t-good")
	expect(t, callers, protocol.Anonymous)
	for _, bad := range []string{"Bearer t-same", "Bearer t-anon", "Bearer ", "Bearer wrong"} {
		expect(t, callers, identity.ErrBadToken, bad)
	}
}
