package main

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"convoy.dev/convoy/internal/manifest"
)

const lendingStation = `{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: library}, spec: {}}
---
{apiVersion: convoy.dev/v1alpha1, kind: Skill, metadata: {name: lend}, spec: {station: library, cognitive: {objective: lend}, kinds: [{name: loan}]}}
---
apiVersion: convoy.dev/v1alpha1
kind: Playbook
metadata: {name: borrow}
spec:
  station: library
  tasks:
    - {name: take, skill: lend}
`

func validateStdin(stdin string, args ...string) (string, error) {
	var out strings.Builder
	cmd := newValidateCommand()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	cmd.SetArgs(append([]string{"-f", "-"}, args...))
	cmd.SetIn(strings.NewReader(stdin))
	cmd.SetOut(&out)
	err := cmd.Execute()
	return out.String(), err
}

func TestValidateWarnsAndAccepts(t *testing.T) {
	out, err := validateStdin(lendingStation)
	if err != nil || !strings.HasPrefix(out, "<stdin>:8: warning: StartOnly: Playbook/borrow spec.activation: ") ||
		!strings.HasSuffix(out, "\nStation default/library is valid: 1 skill, 1 playbook.\n") {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestValidateRefusesInJSON(t *testing.T) {
	out, err := validateStdin(strings.Replace(lendingStation, "skill: lend}", "skill: lnd}\n  activation: {intent: borrow}", 1), "-o", "json")
	if !errors.Is(err, errReported) {
		t.Errorf("got %v", err)
	}
	var got map[string][]map[string]any
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		t.Fatal(err)
	}
	want := map[string][]map[string]any{"warnings": {}, "refusals": {{
		"code": "UnknownSkill", "kind": "Playbook", "name": "borrow", "path": "spec.tasks[0].skill", "file": "<stdin>", "line": 11.0,
		"message": `the station has no skill "lnd", so nothing could do the task: add a Skill of that name`,
	}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestValidateErrors(t *testing.T) {
	if _, err := validateStdin(""); !errors.Is(err, manifest.ErrNoObjects) {
		t.Errorf("no object: got %v", err)
	}
	if _, err := validateStdin(lendingStation, "-o", "xml"); !errors.As(err, new(usageError)) {
		t.Errorf("an unknown format: got %v", err)
	}
}
