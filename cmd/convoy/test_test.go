package main

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestTestReportsFailuresAndWhatWasNeverExercised(t *testing.T) {
	t.Chdir(t.TempDir())
	const scenarios = "- name: right\n  steps: [{call: lend}]\n- name: wrong\n  steps:\n    - {call: lend, expect: {lines: []}}\n"
	if err := os.WriteFile("s.yaml", []byte(scenarios), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	cmd := newTestCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs([]string{"-f", "-", "s.yaml"})
	cmd.SetIn(strings.NewReader(lendingStation))
	cmd.SetOut(&out)
	const want = `ok    right
FAIL  wrong
      s.yaml:5: step 1: lines: expected [], got ["loan"]

Never exercised:
  Playbook/borrow task take

2 scenarios: 1 passed, 1 failed.
`
	if err := cmd.Execute(); !errors.Is(err, errReported) || out.String() != want {
		t.Errorf("got %v and\n%s", err, out.String())
	}
}
