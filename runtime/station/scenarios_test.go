package station_test

import (
	"testing"

	"convoy.dev/convoy/runtime/scenario/scenariotest"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenariotest.Play(t, "testdata/box-office.yaml", "testdata")
}
