//go:build linux

package faults

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"convoy.dev/convoy/test/rig"
)

// numbered repeats a format n times, with the index as its argument.
func numbered(format string, n int) string {
	var all strings.Builder
	for i := range n {
		fmt.Fprintf(&all, format, i)
	}
	return all.String()
}

func object(kind, name, spec string) string {
	return "---\napiVersion: convoy.dev/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec: {station: shop, " + spec + "}\n"
}

func skill(name, more string) string {
	return object("Skill", name, "cognitive: {objective: look}, invoke: {tool: check}"+more)
}

// oversized are additions to the shop, each ten times the size of a limit.
var oversized = []struct {
	name, limit string
	resources   func() string
}{
	{"skills", "limit of 1000", func() string { return numbered(skill("s%d", ""), 10_000) }},
	{"playbooks", "limit of 1000", func() string { return numbered(object("Playbook", "p%d", "tasks: [{name: t, skill: note}]"), 10_000) }},
	{"tasks", "limit of 64", func() string {
		return object("Playbook", "p", "tasks: ["+numbered("{name: t%d, skill: note},", 640)+"]")
	}},
	{"methods", "limit of 16", func() string {
		return object("Playbook", "p", "tasks: [{name: t, oneOf: ["+numbered("{name: m%d, skill: note},", 160)+"]}]")
	}},
	{"examples", "limit of 100", func() string {
		return object("Skill", "s", "invoke: {tool: check}, cognitive: {objective: look, examples: ["+numbered("look at %d,", 1000)+"]}")
	}},
	{"expression", "2048", func() string {
		return skill("s", ", guards: [{message: never, check: '"+strings.Repeat("true && ", 2560)+"true'}]")
	}},
	{"bundle", "limit is 900 KiB", func() string {
		var all strings.Builder
		noise, random := make([]byte, 18<<10), rand.NewChaCha8([32]byte{})
		for i := range 500 {
			_, _ = random.Read(noise)
			all.WriteString(skill(fmt.Sprint("s", i), ", input: {type: object, description: '"+base64.StdEncoding.EncodeToString(noise)+"'}"))
		}
		return all.String()
	}},
}

func saved(t testing.TB, more string) string {
	file := filepath.Join(t.TempDir(), "station.yaml")
	rig.Must(t, os.WriteFile(file, []byte(resources+more), 0o600))
	return file
}

// validate expects a refusal that names the limit. It samples the peak memory while the command runs, because the
// peak that the kernel reports at exit includes the parent's.
func validate(t testing.TB, file, limit string) (cpu time.Duration, peak int64) {
	var output strings.Builder
	cmd, ended := exec.Command(rig.Binary(t), "validate", "-f", file), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &output, &output
	rig.Must(t, cmd.Start())
	go func() { _ = cmd.Wait(); close(ended) }()
	for ; !closed(ended); time.Sleep(5 * time.Millisecond) {
		peak = max(peak, rig.PeakRSS(cmd.Process.Pid))
	}
	if cmd.ProcessState.ExitCode() != 1 || !strings.Contains(output.String(), limit) {
		t.Errorf("want a refusal with %q, got %s: %.600s", limit, cmd.ProcessState, output.String())
	}
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), peak
}

func TestTheRefusalOfAStationOverALimitNamesTheLimit(t *testing.T) {
	t.Parallel()
	for _, station := range oversized {
		t.Run(station.name, func(t *testing.T) { validate(t, saved(t, station.resources()), station.limit) })
	}
}

func BenchmarkValidate(b *testing.B) {
	rig.Binary(b)
	for _, station := range oversized {
		b.Run(station.name, func(b *testing.B) {
			file := saved(b, station.resources())
			var total time.Duration
			var highest int64
			for b.Loop() {
				cpu, peak := validate(b, file, station.limit)
				total, highest = total+cpu, max(highest, peak)
			}
			report(b, total, highest)
		})
	}
}
