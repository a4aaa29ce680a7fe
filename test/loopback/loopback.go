// Package loopback reserves ports for test servers that start later or restart.
package loopback

import (
	"errors"
	"net/netip"
	"runtime"
	"syscall"
)

// Reserve returns an address that refuses connections until a server listens on it. On Linux, the kernel does not
// assign its port to anyone else while this process runs.
//
// The socket that holds the port never listens. A listening socket would block the server even after being closed,
// for as long as a starting child process holds a copy of it.
func Reserve() (netip.AddrPort, error) {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return netip.AddrPort{}, err
	}
	if runtime.GOOS != "linux" { // Elsewhere a server cannot share the port with it.
		defer func() { _ = syscall.Close(socket) }()
	}
	syscall.CloseOnExec(socket)
	host := [4]byte{127, 0, 0, 1}
	if err := errors.Join(
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(socket, &syscall.SockaddrInet4{Addr: host}),
	); err != nil {
		return netip.AddrPort{}, err
	}
	bound, err := syscall.Getsockname(socket)
	if err != nil {
		return netip.AddrPort{}, err
	}
	return netip.AddrPortFrom(netip.AddrFrom4(host), uint16(bound.(*syscall.SockaddrInet4).Port)), nil
}
