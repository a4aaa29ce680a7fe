// Package scaffold generates a starter station for a tool server. The station allows every call and observes it.
package scaffold

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/yamldoc"
	"convoy.dev/convoy/runtime/upstream"
)

// maxObjective is the Skill schema's limit on cognitive.objective, in characters.
const maxObjective = 8192

// Server describes a discovered tool server.
type Server struct {
	// URL is empty for a stdio server.
	URL string
	// Document is the URL of a REST server's OpenAPI document, and empty for an MCP server.
	Document string
	// Settings holds the rest of the upstream, such as its references to Secrets. This package never sees their values.
	Settings v1alpha1.Upstream
	// OIDC is set if the station's callers must have tokens of this issuer.
	OIDC  *v1alpha1.OIDC
	Tools []upstream.Tool
}

// Draft holds generated resources that are known to compile.
type Draft struct {
	YAML []byte
	// Notes describe where the station differs from the server, and what the user still has to do.
	Notes []string
}

// Write generates a Station, and a Skill for each tool. A tool that the server marks as read-only becomes a read,
// and any other tool becomes an immediate write.
func Write(name string, server Server) (Draft, error) {
	var draft Draft
	if server.Tools = draft.withoutAppOnly(server.Tools); len(server.Tools) == 0 {
		return Draft{}, errors.New("the server offers these tools only to its own app, so there is none to give to a model")
	}
	if len(server.Tools) > compiler.MaxSkills {
		return Draft{}, fmt.Errorf("there are %d tools, over a station's limit of %d skills: pick some with --tool", len(server.Tools), compiler.MaxSkills)
	}
	station, err := draft.station(name, server)
	if err != nil {
		return Draft{}, err
	}
	objects := []Object{station}
	written := make([]string, len(server.Tools))
	for i, tool := range server.Tools {
		written[i] = tool.Name
	}
	toolNames := ToolNames(written)
	for i, objectName := range ObjectNames(toolNames) {
		if toolNames[i] != written[i] && server.Document == "" { // No prompt can mention a REST server's tool names yet.
			draft.note("Agents will know the tool %q as %s.", written[i], toolNames[i])
		}
		objects = append(objects, draft.skill(name, objectName, toolNames[i], server.Tools[i]))
	}

	if draft.YAML, err = Encode(objects); err != nil {
		return Draft{}, err
	}
	if _, err := manifest.Parse(name+".yaml", draft.YAML).Station(); err != nil {
		return Draft{}, err
	}
	return draft, nil
}

func (d *Draft) note(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *Draft) withoutAppOnly(tools []upstream.Tool) (kept []upstream.Tool) {
	for _, tool := range tools {
		if tool.AppOnly {
			d.note("%q is left out, because its server offers it only to its own app.", tool.Name)
		} else {
			kept = append(kept, tool)
		}
	}
	return kept
}

func (d *Draft) skill(station, name, toolName string, tool upstream.Tool) Object {
	objective := cmp.Or(strings.TrimSpace(tool.Description), tool.Name)
	if letters := []rune(objective); len(letters) > maxObjective {
		objective = string(letters[:maxObjective-1]) + "…"
		d.note("The description of %s is truncated to %d characters.", toolName, maxObjective)
	}
	spec := skillSpec{Station: station, Cognitive: map[string]yamldoc.String{"objective": yamldoc.String(objective)}}
	if toolName != compiler.DefaultToolName(name) {
		spec.ToolName = toolName
	}
	if tool.SchemaError != "" {
		spec.Input = map[string]string{"type": "object"}
		d.note("%s accepts any arguments until you write its input, because %s.", toolName, tool.SchemaError)
	}
	if tool.ReadOnly {
		spec.Invoke = &call{Tool: yamldoc.String(tool.Name)}
	} else {
		spec.Kinds, spec.Immediate, spec.Submit = []map[string]string{{"name": name}}, true, []call{{Name: "call", Tool: yamldoc.String(tool.Name)}}
	}
	return NewObject(v1alpha1.KindSkill, name, spec)
}
