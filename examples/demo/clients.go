package demo

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/protocol/status"
)

// Args are the arguments of a tool.
type Args map[string]any

// Agent is an MCP client of a site.
type Agent struct{ session *mcp.ClientSession }

// Connect opens an MCP session with the site's token.
func (s *Site) Connect(ctx context.Context) (*Agent, error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "convoy-demo", Version: "1"}, nil)
	session, err := client.Connect(ctx, &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: withToken(s.Token)}, nil)
	if err != nil {
		return nil, fmt.Errorf("connecting to the station: %w", err)
	}
	return &Agent{session}, nil
}

// Call calls a tool in a room. A refusal is returned in the answer, not as an error.
func (a *Agent) Call(ctx context.Context, room, tool string, args Args) (answer protocol.Answer, err error) {
	result, err := a.session.CallTool(ctx, &mcp.CallToolParams{Meta: mcp.Meta{"convoy.dev/room": room}, Name: tool, Arguments: args})
	if err != nil {
		return answer, fmt.Errorf("calling %s: %w", tool, err)
	}
	answer, err = protocol.DecodeResult(exactjson.Encode(result))
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			answer.Text += text.Text
		}
	}
	if err == nil && result.IsError && answer.Refusal == nil {
		err = fmt.Errorf("%s failed: %s", tool, answer.Text)
	}
	return answer, err
}

// Close ends the session.
func (a *Agent) Close() error { return a.session.Close() }

func withToken(token string) *http.Client { return &http.Client{Transport: bearer(token)} }

type bearer string

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+string(b))
	return http.DefaultTransport.RoundTrip(request)
}

// Requests to a canteen, one per line. A language model wrote and labelled them for this demo. They show how
// promotion works, but say nothing about how the ranker does on real traffic.
var (
	//go:embed requests/meal-order.txt
	mealOrders string
	//go:embed requests/group-lunch.txt
	groupLunches string
	//go:embed requests/unrelated.txt
	unrelated string
)

func (s *Site) importLabels(ctx context.Context) (int, error) {
	var lines bytes.Buffer
	for _, set := range []struct {
		label any
		texts string
	}{{"meal-order", mealOrders}, {"group-lunch", groupLunches}, {nil, unrelated}} {
		for text := range strings.Lines(set.texts) {
			fmt.Fprintf(&lines, "%s\n", exactjson.Encode(map[string]any{"text": strings.TrimSpace(text), "label": set.label}))
		}
	}
	var answer admin.Imported
	err := s.admin(ctx, http.MethodPost, "/admin/labels", &lines, &answer)
	return answer.Imported, err
}

func (s *Site) status(ctx context.Context) (report status.Report, err error) {
	err = s.admin(ctx, http.MethodGet, status.Path, nil, &report)
	return report, err
}

// awaitEnforce waits until the model has been trained and promoted to enforce.
func (s *Site) awaitEnforce(ctx context.Context) (status.Report, error) {
	const timeout = 2 * time.Minute
	deadline := time.After(timeout)
	for {
		report, err := s.status(ctx)
		if err != nil || report.Mode == calibration.Enforce {
			return report, err
		}
		select {
		case <-deadline:
			return report, fmt.Errorf("the station is still in %s after %s: %v", report.Mode, timeout, report.Conditions)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (s *Site) admin(ctx context.Context, method, path string, body io.Reader, answer any) error {
	request, err := http.NewRequestWithContext(ctx, method, s.AdminURL+path, body)
	if err != nil {
		return err
	}
	response, err := withToken(s.AdminToken).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		cause, _ := io.ReadAll(response.Body)
		return fmt.Errorf("%s %s answered %s: %s", method, path, response.Status, cause)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
