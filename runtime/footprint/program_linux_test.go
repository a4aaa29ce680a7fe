package footprint

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"
)

func TestOnlyPagesThatTheirFileCanRestoreAreUnmapped(t *testing.T) {
	g := NewWithT(t)
	name := filepath.Join(t.TempDir(), "a library")
	g.Expect(os.WriteFile(name, []byte("as on disk"), 0o600)).To(Succeed())
	file, err := os.Open(name)
	g.Expect(err).To(Succeed())
	defer file.Close()
	mapped := func(fd, flags int, change string, protection int) []byte {
		page, err := unix.Mmap(fd, 0, os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|flags)
		g.Expect(err).To(Succeed())
		t.Cleanup(func() { _ = unix.Munmap(page) })
		copy(page, change)
		g.Expect(unix.Mprotect(page, protection)).To(Succeed())
		return page
	}
	untouched := mapped(int(file.Fd()), 0, "", unix.PROT_READ)
	relocated := mapped(int(file.Fd()), 0, "relocated!", unix.PROT_READ)
	writable := mapped(int(file.Fd()), 0, "", unix.PROT_READ|unix.PROT_WRITE)
	anonymous := mapped(-1, unix.MAP_ANONYMOUS, "", unix.PROT_READ)

	smaps, err := os.ReadFile("/proc/self/smaps")
	g.Expect(err).To(Succeed())
	isPristine := func(pointer any) bool {
		at := reflect.ValueOf(pointer).Pointer()
		return slices.ContainsFunc(pristine(string(smaps)), func(r region) bool { return r.start <= at && at < r.end })
	}
	g.Expect([]bool{isPristine(unmapProgram), isPristine(untouched), isPristine(relocated), isPristine(writable), isPristine(anonymous)}).
		To(Equal([]bool{true, true, false, false, false}))

	unmapProgram()
	g.Expect(string(untouched)).To(HavePrefix("as on disk"))
	g.Expect(string(relocated)).To(HavePrefix("relocated!"))
}
