package store

import "golang.org/x/sys/unix"

// blockSize returns the unit of the block counts. Bsize is only the preferred size of a write, and can be far larger.
func blockSize(stat *unix.Statfs_t) int64 { return stat.Frsize }
