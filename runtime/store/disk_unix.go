//go:build linux || darwin

package store

import "golang.org/x/sys/unix"

// diskSpace gives the size of a folder's file system, and how much of it an ordinary user may still fill.
func diskSpace(folder string) (total, free int64, err error) {
	var stat unix.Statfs_t
	err = unix.Statfs(folder, &stat)
	block := blockSize(&stat)
	return int64(stat.Blocks-stat.Bfree+stat.Bavail) * block, int64(stat.Bavail) * block, err //nolint:gosec // No disk has 2^63 blocks.
}
