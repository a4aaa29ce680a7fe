//go:build unix

package ownership

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock takes a file's exclusive lock until the file is closed, unless another process has it.
func tryLock(file *os.File) (locked bool, err error) {
	err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		return false, nil
	}
	return err == nil, err
}
