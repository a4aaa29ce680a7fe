//go:build linux

package docs

import (
	"os/exec"
	"strings"
	"testing"

	"convoy.dev/convoy/test/rig"
)

func TestCommonFirstCommandsGetHelpfulOutput(t *testing.T) {
	for _, c := range []struct {
		args, want string
		status     int
	}{
		{"version", "convoy ", 0},
		{"--version", " linux/", 0},
		{"validate station.yaml", `write -f before "station.yaml"`, 2},
		{"validate -f a.yaml b.yaml", `write -f before "b.yaml"`, 2},
		{"run station.yaml", `write -f before "station.yaml"`, 2},
		{"test -f station.yaml", "Usage: convoy test -f FILE... SCENARIO...", 2},
		{"room shw", "Usage: convoy room COMMAND", 2},
	} {
		convoy := exec.Command(rig.Binary(t), strings.Fields(c.args)...)
		convoy.Dir = t.TempDir()
		if output, _ := convoy.CombinedOutput(); !strings.Contains(string(output), c.want) || convoy.ProcessState.ExitCode() != c.status {
			t.Errorf("convoy %s: want %q and status %d, got %v and\n%s", c.args, c.want, c.status, convoy.ProcessState, output)
		}
	}
}
