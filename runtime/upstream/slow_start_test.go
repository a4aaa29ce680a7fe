//go:build unix

package upstream_test

import (
	"os"
	"testing"

	"convoy.dev/convoy/runtime/protocol"
)

func TestTheFirstCallerWaitsForAStdioServerToStart(t *testing.T) {
	t.Parallel()
	pool := stdioPool(t, stdioSpec(8, "sh", "-c", `sleep 2.5; exec "$0"`, os.Args[0]))
	if _, err := pool.Schema(t.Context(), protocol.Caller{ID: "ana"}, "shop", "pid"); err != nil {
		t.Error(err)
	}
}
