package server

import (
	"context"
	"errors"
	"net"
)

// Server is one station's gateway.
type Server struct{ agents, admin net.Listener }

// New opens the store and binds both ports. Run releases them.
func New(context.Context, Options) (*Server, error) { return nil, errors.ErrUnsupported }

// Addr is the address of the agents' port.
func (s *Server) Addr() string { return s.agents.Addr().String() }

// AdminAddr is the address of the admin port.
func (s *Server) AdminAddr() string { return s.admin.Addr().String() }

// Apply serves a revision from now on. The gateway is not ready before the first.
func (s *Server) Apply(Revision) {}

// Run serves until ctx ends, then lets the submits in flight finish.
func (s *Server) Run(context.Context) error { return errors.ErrUnsupported }
