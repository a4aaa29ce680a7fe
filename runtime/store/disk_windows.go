package store

import "golang.org/x/sys/windows"

// diskSpace returns the size of a folder's file system, and the space that is available to this user.
func diskSpace(folder string) (total, free int64, err error) {
	name, err := windows.UTF16PtrFromString(folder)
	if err != nil {
		return 0, 0, err
	}
	var size, available uint64
	err = windows.GetDiskFreeSpaceEx(name, &available, &size, nil)
	return int64(size), int64(available), err
}
