package decide_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/test/testenv/fixture"
)

func TestDecide(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Controller decisions")
}

// edit changes the objects of fixture.Input: the skills refund and wrap, and the playbook return.
type edit = func(*compiler.Input)

func shop(edits ...edit) compiler.Input {
	in := fixture.Input()
	for _, e := range edits {
		e(&in)
	}
	return in
}

func unchanged(*compiler.Input) {}

func maxMode(mode string) edit {
	return func(in *compiler.Input) { in.Station.Spec.Guidance.MaxMode = mode }
}

func promotion(rule string) edit {
	return func(in *compiler.Input) { in.Station.Spec.Calibration.Promotion = rule }
}
