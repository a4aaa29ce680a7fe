package console

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

// admitted is the status that a signed-in user gets, because these consoles have no plan.
const admitted = http.StatusServiceUnavailable

type fixture struct {
	*WithT
	*Console
	token string
	now   time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{WithT: NewWithT(t), token: "first", now: time.Unix(1e9, 0)}
	f.Console = f.replica()
	return f
}

func (f *fixture) replica() *Console {
	return New(Options{
		Serving: func() bool { return false }, Token: func() string { return f.token }, Now: func() time.Time { return f.now },
		Logger: slog.New(slog.DiscardHandler),
	})
}

// send makes a request. headers are name and value pairs.
func (f *fixture) send(route, form string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request, answer := httptest.NewRequest(method, "http://127.0.0.1:8081"+path, strings.NewReader(form)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	f.ServeHTTP(answer, request)
	return answer
}

func cookieOf(answer *httptest.ResponseRecorder) string {
	cookie, _, _ := strings.Cut(answer.Header().Get("Set-Cookie"), ";")
	return cookie
}

var actions = []string{"POST /console/labels", "POST /console/settle", "POST /console/end"}

func TestNothingWorksSignedOut(t *testing.T) {
	f := newFixture(t)
	cookie := cookieOf(f.send("GET "+f.Link(), ""))
	name, value, _ := strings.Cut(cookie, "=")
	for _, route := range append([]string{
		"GET /", "GET /console/calibration", "GET /console/labels", "GET /console/playbooks", "GET /console/playbooks/p", "GET /console/rooms",
		"GET /console/room", "GET /console/attention", "GET /console/patterns", "GET /console/suggestions/s",
	}, actions...) {
		f.Expect(f.send(route, "", "Cookie", cookie).Code).To(Equal(admitted), route)
		f.Expect(f.send(route, "", "Authorization", "Bearer first").Code).To(Equal(admitted), route)
		for _, headers := range [][]string{nil, {"Authorization", "Bearer other"}, {"Cookie", name + "=9" + value}, {"Cookie", name + "=first"}} {
			f.Expect(f.send(route+"?token=first", "", headers...).Code).To(Equal(http.StatusUnauthorized), route)
		}
	}
}

func TestALinkWorksOnceAndExpires(t *testing.T) {
	f := newFixture(t)
	link, late, rotated := f.Link(), f.Link(), f.Link()
	f.Expect(cookieOf(f.send("HEAD "+link, ""))).To(BeEmpty())
	answer := f.send("GET "+link, "")
	f.Expect(answer.Header().Get("Location")).To(Equal("/"))
	f.Expect(answer.Header().Get("Set-Cookie")).To(And(HaveSuffix("; Path=/; HttpOnly; SameSite=Strict"), Not(ContainSubstring("first"))))
	f.Expect(f.send("GET "+link, "").Code).To(Equal(http.StatusUnauthorized))
	f.Expect(f.send("GET "+signInPath+"?code=first", "").Code).To(Equal(http.StatusUnauthorized))

	f.token = "second"
	f.Expect(f.send("GET "+rotated, "").Code).To(Equal(http.StatusUnauthorized))
	f.token, f.now = "first", f.now.Add(LinkTTL)
	f.Expect(f.send("GET "+late, "").Code).To(Equal(http.StatusUnauthorized))
}

func TestASessionWorksAtAnyReplicaUntilItExpiresOrTheTokenChanges(t *testing.T) {
	f := newFixture(t)
	f.Expect(cookieOf(f.send("POST "+signInPath, "token=other"))).To(BeEmpty())
	f.Expect(f.send("POST "+signInPath, "token=first", "X-Forwarded-Proto", "https").Header().Get("Set-Cookie")).To(ContainSubstring("Secure"))
	cookie := cookieOf(f.send("POST "+signInPath, "token=+first%0A"))
	f.Console = f.replica()
	f.Expect(f.send("GET /", "", "Cookie", cookie).Code).To(Equal(admitted))
	f.token = "second"
	f.Expect(f.send("GET /", "", "Cookie", cookie).Code).To(Equal(http.StatusUnauthorized))
	f.token, f.now = "first", f.now.Add(sessionTTL)
	f.Expect(f.send("GET /", "", "Cookie", cookie).Code).To(Equal(http.StatusUnauthorized))
}

func TestAnUnreadableTokenAdmitsNobody(t *testing.T) {
	f := newFixture(t)
	name, _, _ := strings.Cut(cookieOf(f.send("GET "+f.Link(), "")), "=")
	f.token = ""
	f.Expect(f.send("POST "+signInPath, "token=").Code).To(Equal(http.StatusUnauthorized))
	f.Expect(f.send("GET "+f.Link(), "").Code).To(Equal(http.StatusUnauthorized))
	f.Expect(f.send("GET /", "", "Cookie", name+"="+session("", "127.0.0.1:8081", 2e9)).Code).To(Equal(http.StatusUnauthorized))
}

func TestAnotherOriginGetsNothing(t *testing.T) {
	f := newFixture(t)
	cookie := cookieOf(f.send("GET "+f.Link(), ""))
	for _, route := range append([]string{"POST " + signInPath, "POST /console/sign-out"}, actions...) {
		for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"}} {
			answer := f.send(route, "token=first", "Cookie", cookie, "Sec-Fetch-Dest", "document", from[0], from[1])
			f.Expect(answer.Code).To(Equal(http.StatusForbidden), "%s with %s", route, from)
		}
	}
	for _, as := range []string{"iframe", "script", "empty"} {
		f.Expect(f.send("GET /", "", "Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", as).Code).To(Equal(http.StatusForbidden))
	}

	// After DNS rebinding, the attacker's name is a separate origin, where even a copied cookie is invalid.
	_, value, _ := strings.Cut(cookie, "=")
	copied := cookieName(&http.Request{Host: "rebound.test:8081"}) + "=" + value
	f.Expect(f.send("GET /", "", "Host", "rebound.test:8081", "Cookie", copied).Code).To(Equal(http.StatusUnauthorized))
}
