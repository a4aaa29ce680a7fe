package main

import (
	"os"
	"strings"
	"testing"
)

func TestDemoRunsItsScriptAndCleansUp(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	var out, log strings.Builder
	cmd := newDemoCommand()
	cmd.SetArgs([]string{})
	cmd.SetOut(&out)
	cmd.SetErr(&log)
	if err := cmd.ExecuteContext(t.Context()); err != nil {
		t.Fatalf("%v\n%s%s", err, &out, &log)
	}

	rest := out.String()
	for _, want := range []string{
		"REFUSED (TaskWaiting)", "has received no write", "the submit is complete",
		"received place_order", `received book_delivery {"address":"room 12","order_id":"order-1"}`,
		"mode: observe", "Calibrated=false", "mode: enforce", "Calibrated=true", "opened group-lunch", "suggests 1 playbook",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in\n%s", want, &out)
		}
	}
	if strings.Contains(out.String(), "Bearer") || strings.Contains(out.String(), "code=") {
		t.Error("a token was printed, though the output is not a terminal")
	}
	if left, err := os.ReadDir(scratch); err != nil || len(left) > 0 {
		t.Errorf("the demo left %v behind (%v)", left, err)
	}
}
