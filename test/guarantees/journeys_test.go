package guarantees

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/protocol"
	"convoy.dev/convoy/runtime/scenario/scenariotest"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/runtime/store"
	"convoy.dev/convoy/runtime/upstream"
)

const florist = "testdata/fleuriste.yaml"

func TestGuarantees(t *testing.T) {
	if missed := scenariotest.Play(t, florist, "testdata/guarantees.yaml"); len(missed) > 0 {
		t.Errorf("never exercised: %v", missed)
	}
}

// floristWith parses the florist's resources together with more.
func floristWith(t *testing.T, more string) *manifest.Set {
	t.Helper()
	text, err := os.ReadFile(florist)
	if err != nil {
		t.Fatal(err)
	}
	return manifest.Parse(florist, append(text, more...))
}

// order opens an order at the florist. The station has no tool server, so a call that needs one panics.
func order(t *testing.T) (call func(tool, args string) protocol.Answer, rooms *store.Store) {
	t.Helper()
	compiled, err := floristWith(t, "").Station()
	if err != nil {
		t.Fatal(err)
	}
	if rooms, err = store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"), "fleuriste"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = rooms.Close() })
	noServers := upstream.NewPool(upstream.Options{Store: rooms})
	t.Cleanup(noServers.Close)
	s := station.New(station.Options{Store: rooms, Upstreams: noServers})
	s.Apply(compiled.Plan, "r1")
	call = func(tool, args string) protocol.Answer {
		answer, err := s.Call(t.Context(), protocol.Request{Caller: protocol.Caller{ID: "client"}, Room: "r", Tool: tool, Arguments: []byte(args)})
		if err != nil {
			t.Fatal(err)
		}
		return answer
	}
	call("start_playbook", `{"playbook": "commande"}`)
	return call, rooms
}

func TestAWaitingStepShowsTheKindsThatAreMissing(t *testing.T) {
	call, _ := order(t)
	step := call("get_selection", "").Journey.Steps[1]
	if step.State != protocol.StepWaiting || !slices.Equal(step.MissingKinds, []string{"bouquet", "plante"}) {
		t.Errorf("got %+v", step)
	}
}

func TestAJourneyThatCannotBeReadBlocksLinesAndTheSubmit(t *testing.T) {
	call, rooms := order(t)
	call("fleurs", `{"kind": "plante"}`)
	digest := call("transport", `{"kind": "comptoir"}`).Selection.Digest
	if err := rooms.Close(); err != nil {
		t.Fatal(err)
	}
	const want = "l'ordre de ce parcours ne peut pas être vérifié pour l'instant — réessayez dans un moment"
	for tool, args := range map[string]string{"carte": `{"kind": "imprimee"}`, "submit_selection": `{"digest": "` + digest + `"}`} {
		if refused := call(tool, args).Refusal; refused == nil || refused.Code != "StateUnreadable" || refused.Message != want {
			t.Errorf("%s: got %+v", tool, refused)
		}
	}
}

func TestATenantCannotRewordTheSentences(t *testing.T) {
	set := manifest.Parse("s.yaml", []byte(`{apiVersion: convoy.dev/v1alpha1, kind: Station, metadata: {name: s}, spec: {widget: {labels: {TaskWaiting: non}}}}`))
	if got := refusals(t, set); got != "Invalid spec.widget" {
		t.Errorf("got %s", got)
	}
}

func TestProcedures(t *testing.T) {
	scenariotest.Play(t, "testdata/warehouse.yaml", "testdata/procedures.yaml")
}
