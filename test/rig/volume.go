//go:build linux

package rig

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"convoy.dev/convoy/test/need"
)

const (
	// inNamespaceVariable is set for a test that has been started again in a mount namespace.
	inNamespaceVariable = "CONVOY_TEST_IN_NAMESPACE"
	// exitNoMount is the exit status of such a test if it may not mount.
	exitNoMount = 77
)

// Volume is a small file system.
type Volume struct{ Folder string }

// OnVolume runs a top-level test's body with a tmpfs of the given size. It does so in a copy of the test
// process that has a mount namespace of its own, so it needs no root and leaves no mount behind.
func OnVolume(t *testing.T, bytes int, body func(Volume)) {
	if os.Getenv(inNamespaceVariable) != "" {
		folder := t.TempDir()
		if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, fmt.Sprint("size=", bytes)); err != nil {
			fmt.Println("mount:", err)
			os.Exit(exitNoMount)
		}
		t.Cleanup(func() { Must(t, syscall.Unmount(folder, syscall.MNT_DETACH)) })
		body(Volume{folder})
		return
	}
	var mountErrs error
	for _, namespace := range []*syscall.SysProcAttr{
		{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		},
		{Unshareflags: syscall.CLONE_NEWNS}, // For root, where user namespaces are turned off.
	} {
		cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
		cmd.Env = append(os.Environ(), inNamespaceVariable+"=1", "CONVOY_TEST_BINARY="+Binary(t), "TMPDIR="+t.TempDir())
		cmd.SysProcAttr, namespace.Pdeathsig = namespace, syscall.SIGKILL
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == exitNoMount {
			mountErrs = errors.Join(mountErrs, fmt.Errorf("%w %s", err, output))
			continue
		}
		if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()) {
			t.Errorf("on its volume: %v\n%s", err, output)
		}
		return
	}
	need.Missing(t, "a mount namespace with a tmpfs", mountErrs)
}

// Fill uses up all the free space, as another program might. It can be called again.
func (v Volume) Fill() error {
	file, err := os.OpenFile(filepath.Join(v.Folder, "filler"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	for block := make([]byte, 64<<10); err == nil; {
		_, err = file.Write(block)
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = nil
	}
	return errors.Join(err, file.Close())
}

// Free releases the space that Fill used.
func (v Volume) Free() error { return os.Remove(filepath.Join(v.Folder, "filler")) }
