package need_test

import (
	"testing"

	"convoy.dev/convoy/test/need"
)

type verdict string

func (*verdict) Helper()                 {}
func (v *verdict) Fatalf(string, ...any) { *v = "failed" }
func (v *verdict) Skipf(string, ...any)  { *v = "skipped" }

func TestAMissingProgramFailsATestOnlyInCI(t *testing.T) {
	for ci, want := range map[string]verdict{"true": "failed", "1": "failed", "false": "skipped", "": "skipped"} {
		t.Setenv("CI", ci)
		var got verdict
		if need.Program(&got, t.TempDir(), "no-such-program"); got != want {
			t.Errorf("with CI=%s the test %s, but should have %s", ci, got, want)
		}
	}
}
