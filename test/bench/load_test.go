//go:build linux

package bench

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"convoy.dev/convoy/test/rig"
)

// roomCalls is how many calls a conversation has.
const roomCalls = 20

// target is a server, and what its clients do.
type target struct {
	name, url string
	// pid is 0 if its process is not known.
	pid  int
	work func(*client) error
}

// client is one agent, which makes one call after another.
type client struct {
	httpClient *http.Client
	url, room  string
	// session is nil until the client has initialized, and empty if the server keeps none.
	session []string
	times   []time.Duration
}

func (c *client) post(members string) (*http.Response, error) {
	request, err := http.NewRequest(http.MethodPost, c.url, strings.NewReader(`{"jsonrpc":"2.0",`+members+`}`))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {"2025-06-18"},
		"Authorization": {"Bearer " + rig.CallerToken}, "Convoy-Room": {c.room}, "Mcp-Session-Id": c.session,
	}
	return c.httpClient.Do(request)
}

// inSession makes each client initialize before its first call, for a server that keeps sessions.
func inSession(work func(*client) error) func(*client) error {
	return func(c *client) error {
		if c.session != nil {
			return work(c)
		}
		for _, message := range []string{
			`"id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`,
			`"method":"notifications/initialized"`,
		} {
			response, err := c.post(message)
			if err != nil {
				return err
			}
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			if c.session == nil {
				c.session = append([]string{}, response.Header.Values("Mcp-Session-Id")...)
			}
		}
		return work(c)
	}
}

func (c *client) call(tool, args, want string) ([]byte, error) {
	return c.request("tools/call", `"name":"`+tool+`","arguments":`+args, want)
}

// request fails unless the answer contains want, so that a refusal is never counted as completed work.
func (c *client) request(method, params, want string) ([]byte, error) {
	if len(c.times)%roomCalls == 0 {
		c.room = rand.Text()
	}
	began := time.Now()
	response, err := c.post(`"id":1,"method":"` + method + `","params":{` + params + `}`)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	c.times = append(c.times, time.Since(began))
	if err == nil && (!bytes.Contains(answer, []byte(want)) || bytes.Contains(answer, []byte(`"isError":true`))) {
		err = fmt.Errorf("%s at %s answered %s: %s", params, c.url, response.Status, answer)
	}
	return answer, err
}

const orderArgs = `{"id":"A-1"}`

func calling(tool, want string) func(*client) error {
	return func(c *client) error {
		_, err := c.call(tool, orderArgs, want)
		return err
	}
}

// journey is four calls: a read, two writes in order, and a submit that sends both.
func journey(c *client, order string) error {
	var answer []byte
	for _, step := range [][2]string{{"get_order", "pending"}, {"cancel_order", `"line"`}, {"refund_order", `"line"`}} {
		var err error
		if answer, err = c.call(step[0], order, step[1]); err != nil {
			return err
		}
	}
	_, digest, _ := strings.Cut(string(answer), `"digest":"`)
	digest, _, _ = strings.Cut(digest, `"`)
	_, err := c.call("submit_selection", `{"digest":"`+digest+`"}`, `"state":"complete"`)
	return err
}

func uncontendedJourney(c *client) error { return journey(c, `{"id":"`+rand.Text()[:8]+`"}`) }

// contendedJourney makes all clients compete for the lock on one guard's lookup.
func contendedJourney(c *client) error { return journey(c, orderArgs) }

// measurement is the result for one target in one round.
type measurement struct {
	calls         int
	perSecond     float64
	p50, p99, cpu time.Duration
}

func measure(b *testing.B, t target, clients int, duration time.Duration) measurement {
	httpClient, all := &http.Client{Transport: keepAlive()}, make([]client, clients)
	defer httpClient.CloseIdleConnections()
	var group errgroup.Group
	began, cpu := time.Now(), rig.CPUTime(t.pid)
	for i := range all {
		all[i] = client{httpClient: httpClient, url: t.url}
		group.Go(func() (err error) {
			for err == nil && (all[i].times == nil || time.Since(began) < duration) {
				err = t.work(&all[i])
			}
			return err
		})
	}
	rig.Must(b, group.Wait())
	elapsed, cpu := time.Since(began), rig.CPUTime(t.pid)-cpu
	var times []time.Duration
	for _, c := range all {
		times = append(times, c.times...)
	}
	slices.Sort(times)
	return measurement{len(times), float64(len(times)) / elapsed.Seconds(), times[len(times)/2], times[len(times)*99/100], cpu / time.Duration(len(times))}
}
