//go:build linux || darwin

package store

import "golang.org/x/sys/unix"

// diskSpace returns the size of a folder's file system, and the space that is available to an unprivileged user.
func diskSpace(folder string) (total, free int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(folder, &stat)
	block := blockSize(&stat)
	return int64(stat.Blocks-stat.Bfree+stat.Bavail) * block, int64(stat.Bavail) * block, err //nolint:gosec // No disk has 2^63 blocks.
}
