package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapProgram lets go of the binary's pages. Starting touches most of them, the operator's too, and
// a gateway needs few again. They stay in the kernel's cache, so getting one back reads no disk.
func unmapProgram() {
	smaps, _ := os.ReadFile("/proc/self/smaps") // Without it, the pages stay.
	for _, r := range pristine(string(smaps)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type region struct{ start, end uintptr }

// pristine finds the read-only mappings of files that have no page of their own, as proc_pid_smaps(5)
// lists them. Unmapping a page that a loader or a debugger has changed would undo the change.
func pristine(smaps string) (regions []region) {
	var current region
	var readOnlyFile bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			readOnlyFile = err == nil && (fields[1] == "r--p" || fields[1] == "r-xp") && fields[4] != "0"
		case readOnlyFile && len(fields) == 3 && fields[0] == "Anonymous:" && fields[1] == "0":
			regions = append(regions, current)
		}
	}
	return regions
}
