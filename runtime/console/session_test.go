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

// admitted is the status of a page for someone signed in, since these consoles have no plan.
const admitted = http.StatusServiceUnavailable

type door struct {
	*WithT
	*Console
	token string
	now   time.Time
}

func newDoor(t *testing.T) *door {
	d := &door{WithT: NewWithT(t), token: "first", now: time.Unix(1e9, 0)}
	d.Console = d.replica()
	return d
}

func (d *door) replica() *Console {
	return New(Options{
		Serving: func() bool { return false }, Token: func() string { return d.token }, Now: func() time.Time { return d.now },
		Logger: slog.New(slog.DiscardHandler),
	})
}

// send takes headers as pairs of a name and a value.
func (d *door) send(route, form string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(route, " ")
	request, answer := httptest.NewRequest(method, "http://127.0.0.1:8081"+path, strings.NewReader(form)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		if request.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			request.Host = headers[i+1]
		}
	}
	d.ServeHTTP(answer, request)
	return answer
}

func cookieOf(answer *httptest.ResponseRecorder) string {
	cookie, _, _ := strings.Cut(answer.Header().Get("Set-Cookie"), ";")
	return cookie
}

var actions = []string{"POST /console/labels", "POST /console/settle", "POST /console/end"}

func TestNothingWorksSignedOut(t *testing.T) {
	d := newDoor(t)
	cookie := cookieOf(d.send("GET "+d.Link(), ""))
	name, value, _ := strings.Cut(cookie, "=")
	for _, route := range append([]string{
		"GET /", "GET /console/calibration", "GET /console/labels", "GET /console/playbooks", "GET /console/playbooks/p", "GET /console/rooms",
		"GET /console/room", "GET /console/attention", "GET /console/patterns", "GET /console/suggestions/s",
	}, actions...) {
		d.Expect(d.send(route, "", "Cookie", cookie).Code).To(Equal(admitted), route)
		d.Expect(d.send(route, "", "Authorization", "Bearer first").Code).To(Equal(admitted), route)
		for _, headers := range [][]string{nil, {"Authorization", "Bearer other"}, {"Cookie", name + "=9" + value}, {"Cookie", name + "=first"}} {
			d.Expect(d.send(route+"?token=first", "", headers...).Code).To(Equal(http.StatusUnauthorized), route)
		}
	}
}

func TestALinkServesOnceAndSoon(t *testing.T) {
	d := newDoor(t)
	link, late, rotated := d.Link(), d.Link(), d.Link()
	d.Expect(cookieOf(d.send("HEAD "+link, ""))).To(BeEmpty())
	answer := d.send("GET "+link, "")
	d.Expect(answer.Header().Get("Location")).To(Equal("/"))
	d.Expect(answer.Header().Get("Set-Cookie")).To(And(HaveSuffix("; Path=/; HttpOnly; SameSite=Strict"), Not(ContainSubstring("first"))))
	d.Expect(d.send("GET "+link, "").Code).To(Equal(http.StatusUnauthorized))
	d.Expect(d.send("GET "+signInPath+"?code=first", "").Code).To(Equal(http.StatusUnauthorized))

	d.token = "second"
	d.Expect(d.send("GET "+rotated, "").Code).To(Equal(http.StatusUnauthorized))
	d.token, d.now = "first", d.now.Add(CodeLife)
	d.Expect(d.send("GET "+late, "").Code).To(Equal(http.StatusUnauthorized))
}

func TestASessionServesAtAnyReplicaUntilItsTokenOrItsTimeEnds(t *testing.T) {
	d := newDoor(t)
	d.Expect(cookieOf(d.send("POST "+signInPath, "token=other"))).To(BeEmpty())
	d.Expect(d.send("POST "+signInPath, "token=first", "X-Forwarded-Proto", "https").Header().Get("Set-Cookie")).To(ContainSubstring("Secure"))
	cookie := cookieOf(d.send("POST "+signInPath, "token=+first%0A"))
	d.Console = d.replica()
	d.Expect(d.send("GET /", "", "Cookie", cookie).Code).To(Equal(admitted))
	d.token = "second"
	d.Expect(d.send("GET /", "", "Cookie", cookie).Code).To(Equal(http.StatusUnauthorized))
	d.token, d.now = "first", d.now.Add(sessionLife)
	d.Expect(d.send("GET /", "", "Cookie", cookie).Code).To(Equal(http.StatusUnauthorized))
}

func TestAnUnreadableTokenAdmitsNobody(t *testing.T) {
	d := newDoor(t)
	name, _, _ := strings.Cut(cookieOf(d.send("GET "+d.Link(), "")), "=")
	d.token = ""
	d.Expect(d.send("POST "+signInPath, "token=").Code).To(Equal(http.StatusUnauthorized))
	d.Expect(d.send("GET "+d.Link(), "").Code).To(Equal(http.StatusUnauthorized))
	d.Expect(d.send("GET /", "", "Cookie", name+"="+session("", "127.0.0.1:8081", 2e9)).Code).To(Equal(http.StatusUnauthorized))
}

func TestAnotherOriginGetsNothing(t *testing.T) {
	d := newDoor(t)
	cookie := cookieOf(d.send("GET "+d.Link(), ""))
	for _, route := range append([]string{"POST " + signInPath, "POST /console/sign-out"}, actions...) {
		for _, from := range [][2]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://127.0.0.1:3000"}, {"Origin", "null"}} {
			answer := d.send(route, "token=first", "Cookie", cookie, "Sec-Fetch-Dest", "document", from[0], from[1])
			d.Expect(answer.Code).To(Equal(http.StatusForbidden), "%s with %s", route, from)
		}
	}
	for _, as := range []string{"iframe", "script", "empty"} {
		d.Expect(d.send("GET /", "", "Cookie", cookie, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", as).Code).To(Equal(http.StatusForbidden))
	}

	// A rebound name is its own origin, for which even a copy of the cookie is no good.
	_, value, _ := strings.Cut(cookie, "=")
	copied := cookieName(&http.Request{Host: "rebound.test:8081"}) + "=" + value
	d.Expect(d.send("GET /", "", "Host", "rebound.test:8081", "Cookie", copied).Code).To(Equal(http.StatusUnauthorized))
}
