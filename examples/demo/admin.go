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

	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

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

func labelledRequests() (io.Reader, error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, set := range []struct {
		label any
		texts string
	}{{"meal-order", mealOrders}, {"group-lunch", groupLunches}, {nil, unrelated}} {
		for text := range strings.Lines(set.texts) {
			if err := encoder.Encode(map[string]any{"text": strings.TrimSpace(text), "label": set.label}); err != nil {
				return nil, err
			}
		}
	}
	return &lines, nil
}

func (s *Site) importLabels(ctx context.Context) (int, error) {
	var answer admin.Imported
	lines, err := labelledRequests()
	if err == nil {
		err = s.admin(ctx, http.MethodPost, "/admin/labels", lines, &answer)
	}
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
