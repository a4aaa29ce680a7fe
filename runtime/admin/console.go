package admin

import (
	"net/http"

	"convoy.dev/convoy/internal/httpjson"
)

// SignIn is the response of POST /admin/console/link.
type SignIn struct {
	// Path signs in the first browser that opens it. It works only at the replica that issued it.
	Path string `json:"path"`
}

func (p *port) consoleLink(w http.ResponseWriter, _ *http.Request) error {
	httpjson.Write(w, SignIn{p.Console.Link()})
	return nil
}
