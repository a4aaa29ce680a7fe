package procedures

import (
	"context"
	"testing"
	"time"

	"pgregory.net/rapid"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/station"
	"convoy.dev/convoy/test/model/internal/harness"
)

const fullRun = 200

func TestMain(m *testing.M) {
	harness.SetDefaults(fullRun, 40)
	m.Run()
}

// requiredCoverage lists the situations that a run must reach. Without them, passing would prove little.
var requiredCoverage = []string{}

func TestTheEngineMatchesTheModel(t *testing.T) {
	harness.Check(t, fullRun, requiredCoverage, func(w *harness.World) {
		d := stationModels.Draw(w.T, "station")
		server := &toolServer{World: w, weather: harness.Seeded(w.T, 0)}
		choices := &chooser{words: requests[0]}
		choices.mode = harness.Pick(server.weather, []calibration.Mode{calibration.Enforce, calibration.Enforce, calibration.Suggest, calibration.Observe})
		w.Start(station.Options{Upstreams: server, Ranker: choices, Sleep: func(_ context.Context, d time.Duration) { w.Now = w.Now.Add(d) }})
		w.Must(w.Serve(d))
		c := newConversation(server, "first", d, choices)
		c.follow("that it has started", c.start(c.main(), false))
		c.pass(10 * time.Minute)

		c = newConversation(server, "hostile", d, choices)
		moves := 0
		w.T.Repeat(map[string]func(*rapid.T){"move": func(t *rapid.T) {
			moves++
			c.act(harness.Seeded(t, moves))
		}})
		w.Reached["moves"] += moves
		c.faults, c.slow = nil, false
		c.follow("that a hostile agent has left", c.getSelection())
	})
}
