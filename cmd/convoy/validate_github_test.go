package main

import (
	"strings"
	"testing"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
)

func TestAnAnnotationStaysOneCommand(t *testing.T) {
	var out strings.Builder
	err := writeValidationGitHub(&out, manifest.Result{Refusals: []manifest.Finding{{File: "./a,line=1::.yaml", Line: 3, Finding: compiler.Finding{
		Code: compiler.Invalid, Kind: "Skill", Name: "a\r\n::stop-commands::x", Path: "spec", Message: "100%0A",
	}}}})
	const want = "::error file=a%2Cline=1%3A%3A.yaml,line=3,title=Invalid::./a,line=1::.yaml:3: Invalid: Skill/a%0D%0A::stop-commands::x spec: 100%250A\n1 refusal, 0 warnings.\n"
	if err != nil || out.String() != want {
		t.Errorf("got %v and\n%s", err, out.String())
	}
	if got, err := validateStdin(lendingStation, "-o", "github"); err != nil || !strings.HasPrefix(got, "::warning file=<stdin>,line=8,title=StartOnly::") {
		t.Errorf("got %v and\n%s", err, got)
	}
}
