//go:build unix

package stdio

import (
	"os"
	"os/exec"
	"syscall"
)

// useOwnGroup puts a process in a new process group. Launchers such as npx run the server as their own child, which
// must be stopped too. It also keeps Ctrl-C from stopping a server while the gateway finishes a submit.
func useOwnGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

func terminateGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGTERM) }

func killGroup(leader *os.Process) { _ = syscall.Kill(-leader.Pid, syscall.SIGKILL) }
