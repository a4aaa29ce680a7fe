package main

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/guidance/labels"
)

const rankedStation = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: library}, spec: {}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: note}, spec: {station: library, cognitive: {objective: note}, kinds: [{name: loan}]}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: borrow}, spec: {station: library, tasks: [{name: note, skill: note}],
  activation: {intent: borrow a novel, examples: [i want to borrow a novel, can i borrow this atlas, lend me a novel]}}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Playbook, metadata: {name: fine}, spec: {station: library, tasks: [{name: note, skill: note}],
  activation: {intent: pay a fine, examples: [i want to pay my fine, how much is my fine, settle my overdue fine]}}}
`

// runRank ranks standard input. If training is not empty, it is passed as the --learn file.
func runRank(t *testing.T, station, training, stdin string) (answers []rankAnswer, stderr string, err error) {
	t.Helper()
	file := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	args := []string{"-f", file("station.yaml", station), "-"}
	if training != "" {
		args = append(args, "--learn", file("training", training))
	}
	out, stderr, err := outputsOf(t, newRankCommand(), stdin, args...)
	for line := range strings.Lines(out) {
		var answer rankAnswer
		if err := json.Unmarshal([]byte(line), &answer); err != nil {
			t.Fatalf("%q: %v", line, err)
		}
		answers = append(answers, answer)
	}
	return answers, stderr, err
}

func bestAndBands(answers []rankAnswer) string {
	var all []string
	for _, answer := range answers {
		name := "null"
		if answer.Best != nil {
			name = *answer.Best
		}
		all = append(all, name+" "+string(answer.Band))
	}
	return strings.Join(all, ", ")
}

func TestRankAnswersEveryLineInOrder(t *testing.T) {
	answers, stderr, err := runRank(t, rankedStation, "", `{"text": "I want to pay my fine"}
{"text": ""}
{"text": "zzzz"}
{"text": "can I borrow a novel?"}`)
	if got := bestAndBands(answers); err != nil || stderr != "" || got != "fine enforce, null observe, null observe, borrow enforce" {
		t.Errorf("got %s, %q and %v", got, stderr, err)
	}
}

func TestRankLearnsAndReportsMetrics(t *testing.T) {
	const request = `{"text": "take out a comic", "label": "borrow"}`
	if answers, _, err := runRank(t, rankedStation, "", request); err != nil || answers[0].Band != calibration.Observe {
		t.Fatalf("before learning: got %s and %v", bestAndBands(answers), err)
	}
	answers, stderr, err := runRank(t, rankedStation, "text,label\ntake out a comic,borrow\ni will take out two comics,borrow\nwhere is the lift,\n", request)
	if err != nil || bestAndBands(answers) != "borrow enforce" || !strings.HasPrefix(stderr, "accuracy          100.0%  1 of 1 ") {
		t.Errorf("got %s, %q and %v", bestAndBands(answers), stderr, err)
	}
}

func TestRankRefusesBadFiles(t *testing.T) {
	const good = `{"text": "a novel", "label": "borrow"}` + "\n"
	for _, c := range []struct{ station, training, requests, want string }{
		{rankedStation, good + `{"text": "a", "label": "borow"}`, good, `line 2: the station has no playbook "borow": did you mean "borrow"?`},
		{rankedStation, good + `{"text": "a"}`, good, "line 2: there is no label"},
		{rankedStation, "", good + `{"text": "a", "label": "swim"}`, `line 2: the station has no playbook "swim"`},
		{rankedStation, "", good + `{"text": `, "line 2: "},
		{strings.Join(strings.Split(rankedStation, "---\n")[:2], "---\n"), "", good, "the station has no playbook to rank"},
	} {
		if answers, _, err := runRank(t, c.station, c.training, c.requests); err == nil || !strings.Contains(err.Error(), c.want) || answers != nil {
			t.Errorf("got %v and %v, want %s", answers, err, c.want)
		}
	}
	cmd := newRankCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs([]string{"-f", "-", "-"})
	if err := cmd.Execute(); !errors.As(err, new(usageError)) {
		t.Errorf("standard input twice: got %v", err)
	}
}

func TestRankAsksTheEmbeddingsServer(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		if json.NewDecoder(r.Body).Decode(&asked) != nil || r.Header.Get("Authorization") != "Bearer sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		var data []map[string]any
		for i, text := range asked.Input {
			vector := []float32{0, 1, float32(len(text) % 3)}
			if strings.Contains(text, "fine") || text == "zzzz" {
				vector = []float32{1, 0, 0}
			}
			data = append(data, map[string]any{"index": i, "embedding": vector})
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
	}))
	defer server.Close()
	station := strings.Replace(rankedStation, "spec: {}",
		`spec: {ranker: {embeddings: {url: "`+server.URL+`", model: small, secretKeyRef: {name: keys, key: token}}}}`, 1) +
		"---\n{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {token: sesame}}\n"

	answers, _, err := runRank(t, station, "", `{"text": "zzzz"}`)
	if err != nil || !strings.HasPrefix(bestAndBands(answers), "fine ") {
		t.Errorf("got %s and %v", bestAndBands(answers), err)
	}
	_, _, err = runRank(t, strings.Replace(station, "sesame", "barley", 1), "", `{"text": "zzzz"}`)
	if err == nil || !strings.Contains(err.Error(), "status 401") {
		t.Errorf("a wrong token: got %v", err)
	}
}

func TestRankMetrics(t *testing.T) {
	var requests []labels.Row
	var answers []rankAnswer
	add := func(label, best string, score float64, band calibration.Mode) {
		requests, answers = append(requests, labels.Row{Label: label, Labelled: true}), append(answers, rankAnswer{&best, score, band})
	}
	add("a", "a", 1, calibration.Enforce)
	add("a", "b", 0.9, calibration.Enforce)
	add("a", "a", 0.6, calibration.Suggest)
	add("", "a", 0.9, calibration.Enforce)
	add("", "a", 0.1, calibration.Observe)
	requests, answers = append(requests, labels.Row{}), append(answers, answers[0])

	// The bins' gaps are |2.8 - 1|, |0.6 - 1| and |0.1 - 0|, over five requests.
	const want = `accuracy           66.7%  2 of 3 requests for a playbook rank it first
precision          33.3%  1 of 3 requests in the enforce band are right
coverage           66.7%  2 of 3 requests for a playbook reach the enforce band
unrelated          50.0%  1 of 2 requests for none reach the enforce band
calibration error  46.0%  the mean gap between a score and how often such a score is right
`
	if got := rankMetrics("playbook", requests, answers); got != want {
		t.Errorf("got\n%s", got)
	}
}
