package stdio

import (
	"os"
	"os/exec"
	"syscall"
)

// useOwnGroup keeps Ctrl-C from stopping a server while the gateway finishes a submit.
func useOwnGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// terminateGroup kills the process, because Windows has no signal that asks it to exit.
func terminateGroup(leader *os.Process) { killGroup(leader) }

func killGroup(leader *os.Process) { _ = leader.Kill() }
