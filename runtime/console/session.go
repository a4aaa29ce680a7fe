package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"convoy.dev/convoy/runtime/identity"
)

const (
	// LinkTTL is how long a sign-in link stays valid. It can be used once.
	LinkTTL    = 10 * time.Minute
	sessionTTL = 12 * time.Hour
	signInPath = Root + "sign-in"
)

// signInCodes holds the expiry times of the sign-in links that this replica has issued. They are keyed by
// signature, so changing the admin token invalidates them all.
type signInCodes struct {
	mutex sync.Mutex
	until map[string]time.Time
}

// Link returns the path and query of a link that signs one browser in.
func (c *Console) Link() string {
	code, now := rand.Text(), c.Now()
	c.codes.mutex.Lock()
	defer c.codes.mutex.Unlock()
	maps.DeleteFunc(c.codes.until, func(_ string, until time.Time) bool { return now.After(until) })
	c.codes.until[sign(c.Token(), "code", code)] = now.Add(LinkTTL)
	return signInPath + "?code=" + code
}

func (c *Console) redeemCode(token, code string) bool {
	signature := sign(token, "code", code)
	c.codes.mutex.Lock()
	defer c.codes.mutex.Unlock()
	until := c.codes.until[signature]
	delete(c.codes.until, signature)
	return token != "" && c.Now().Before(until)
}

func sign(token string, parts ...string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(mac.Sum(nil))
}

// TokenMatches reports whether given is the admin token, which must not be empty. It compares hashes in
// constant time, so the timing does not reveal the token's length.
func TokenMatches(given, token string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(token))
	return token != "" && hmac.Equal(a[:], b[:])
}

// session returns the value of a session cookie. Any replica can verify it. It is valid for one host and port
// only, which defeats DNS rebinding.
func session(token, host string, until int64) string {
	expiry := strconv.FormatInt(until, 10)
	return expiry + "." + sign(token, "session", host, expiry)
}

// cookieName depends on the port, because browsers share cookies between the ports of a host, and an admin may
// have two consoles open.
func cookieName(r *http.Request) string { return "convoy-" + sign("", r.Host)[:8] }

func (c *Console) isSignedIn(r *http.Request) bool {
	token := c.Token()
	if bearer, err := identity.Bearer(r.Header); err == nil && TokenMatches(bearer, token) {
		return true
	}
	cookie, err := r.Cookie(cookieName(r))
	if err != nil || token == "" {
		return false
	}
	expiry, _, _ := strings.Cut(cookie.Value, ".")
	until, err := strconv.ParseInt(expiry, 10, 64)
	return err == nil && c.Now().Unix() < until && hmac.Equal([]byte(cookie.Value), []byte(session(token, r.Host, until)))
}

func (c *Console) signInByCode(w http.ResponseWriter, r *http.Request) {
	code, token := r.URL.Query().Get("code"), c.Token()
	switch {
	case r.Method == http.MethodGet && c.redeemCode(token, code): // A HEAD request must not use up the link.
		c.beginSession(w, r, token)
	case c.isSignedIn(r):
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case code == "":
		c.askForToken(w, "")
	default:
		c.askForToken(w, "That link has been used, or has expired.")
	}
}

func (c *Console) signInByToken(w http.ResponseWriter, r *http.Request) {
	token := c.Token()
	if !TokenMatches(strings.TrimSpace(r.PostFormValue("token")), token) {
		c.askForToken(w, "That is not this station's admin token.")
		return
	}
	c.beginSession(w, r, token)
}

func (c *Console) beginSession(w http.ResponseWriter, r *http.Request, token string) {
	setCookie(w, r, session(token, r.Host, c.Now().Add(sessionTTL).Unix()), 0)
	if r.Header.Get("Sec-Fetch-Site") == "cross-site" {
		// A redirect would still count as cross-site, so the browser would follow it without the cookie.
		w.Header().Set("Refresh", "0; url=/")
		c.render(w, http.StatusOK, view{Name: "error", Title: "Signed in", Data: "The console is opening."})
		return
	}
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func signOut(w http.ResponseWriter, r *http.Request) {
	setCookie(w, r, "", -1)
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: r.Header.Get("X-Forwarded-Proto") == "https",
	})
}

func (c *Console) askForToken(w http.ResponseWriter, problem string) {
	w.Header().Set("WWW-Authenticate", "Bearer")
	c.render(w, http.StatusUnauthorized, view{Name: "sign-in", Title: "Sign in", Data: problem})
}
