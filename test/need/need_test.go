package need_test

import (
	"testing"

	"convoy.dev/convoy/test/need"
)

type outcome string

func (*outcome) Helper()                 {}
func (v *outcome) Fatalf(string, ...any) { *v = "failed" }
func (v *outcome) Skipf(string, ...any)  { *v = "skipped" }

func TestAMissingProgramFailsATestOnlyInCI(t *testing.T) {
	for ci, want := range map[string]outcome{"true": "failed", "1": "failed", "false": "skipped", "": "skipped"} {
		t.Setenv("CI", ci)
		var got outcome
		if need.Program(&got, t.TempDir(), "no-such-program"); got != want {
			t.Errorf("with CI=%s the test %s, but should have %s", ci, got, want)
		}
	}
}
