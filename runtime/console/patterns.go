package console

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"

	"convoy.dev/convoy/runtime/protocol"
)

func (c *Console) patterns(r *http.Request) (view, error) {
	found, patternsErr := c.Station.Patterns(r.Context())
	suggestions, err := c.Station.Suggestions(r.Context())
	return view{Name: "patterns", Section: "patterns", Title: "Patterns", Data: map[string]any{
		"Patterns": firstRows(found), "Total": len(found), "Suggestions": suggestions,
	}}, errors.Join(patternsErr, err)
}

func (c *Console) download(w http.ResponseWriter, r *http.Request) error {
	suggestions, err := c.Station.Suggestions(r.Context())
	if err != nil {
		return err
	}
	for _, suggestion := range suggestions {
		if suggestion.Name == r.PathValue("name") {
			w.Header().Set("Content-Type", "application/yaml")
			w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": suggestion.Name + ".yaml"}))
			_, _ = io.WriteString(w, suggestion.YAML) // A failed write means that the browser has disconnected.
			return nil
		}
	}
	return fmt.Errorf("%w: the traffic no longer suggests a playbook %.100q", protocol.ErrNotFound, r.PathValue("name"))
}
