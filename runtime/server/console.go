package server

import (
	"net"
	"time"

	"convoy.dev/convoy/runtime/console"
)

func (s *Server) newConsole() *console.Console {
	return console.New(console.Options{
		Station: s.station, Store: s.store, Learner: s.learner, Status: s.report, Logger: s.options.Logger, Now: time.Now,
		Serving: func() bool { return s.revision.Load() != nil },
		Token:   func() string { return s.secrets.Load().adminToken },
	})
}

// ConsoleLink returns a link that signs in one browser on this machine. Apply must have been called first.
func (s *Server) ConsoleLink() string {
	address := *s.admin.Addr().(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return "http://" + address.String() + s.console.Link()
}
