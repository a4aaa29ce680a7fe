package main

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestImportFailsOnlyForErrorsThatAnotherFileCouldNotFix(t *testing.T) {
	g, output := NewWithT(t), gbytes.NewBuffer()
	g.Expect(invoke(t.Context(), newImportCommand(), "playbooks: [{name: p, tasks: {t: {skill: elsewhere}}}]", output, "-", "--name", "desk")).To(Succeed())
	g.Expect(output).To(And(gbytes.Say("station: desk"), gbytes.Say("<stdin>:1: UnknownSkill")))
	g.Expect(invoke(t.Context(), newImportCommand(), "playbooks: [{name: p, tasks: {t: {}}}]", output, "-")).To(MatchError(errReported))
	g.Expect(output).To(gbytes.Say("TaskForm"))
}
