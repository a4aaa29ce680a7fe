package station

import (
	"context"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/runtime/protocol/toolcall"
)

// Upstreams are the tool servers.
type Upstreams interface {
	Call(ctx context.Context, request toolcall.Request) toolcall.Result
	// Schema gives a tool's last known input schema. It fails with upstream.ErrNoSuchTool if the
	// server lacks the tool, and with another error if the schema was never learnt or is unusable.
	Schema(ctx context.Context, upstream, tool string) (*inputschema.Schema, error)
}
