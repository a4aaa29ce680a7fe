package main

import (
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/spf13/cobra"
)

func TestGraphDrawsOrNamesTheNearestPlaybook(t *testing.T) {
	g, output := NewWithT(t), gbytes.NewBuffer()
	g.Expect(invoke(t.Context(), newGraphCommand(), lendingStation, output, "-f", "-", "borrow")).To(Succeed())
	g.Expect(string(output.Contents())).To(Equal("flowchart LR\n  t1[\"take<br/>lend\"]\n"))
	g.Expect(invoke(t.Context(), newGraphCommand(), lendingStation, output, "-f", "-", "borow")).To(MatchError(HaveSuffix(`did you mean "borrow"?`)))
}

func TestCompletionAndNearestFlag(t *testing.T) {
	g := NewWithT(t)
	run := func(args ...string) (string, error) {
		root, output := &cobra.Command{Use: "convoy"}, gbytes.NewBuffer()
		root.AddCommand(newGraphCommand(), newRunCommand())
		root.SetFlagErrorFunc(suggestFlag)
		err := invoke(t.Context(), root, "", output, args...)
		return string(output.Contents()), err
	}
	const sample = "../../config/samples/parcels"
	g.Expect(run("__complete", "graph", "-f", sample, "")).To(HavePrefix("deliver-again\ta missed parcel"))
	g.Expect(run("__complete", "graph", "-f", "")).To(HavePrefix("yaml\nyml\njson\n"))
	g.Expect(run("__complete", "run", "-f", sample, "--upstream", "")).To(HavePrefix("carrier=\n"))
	g.Expect(run("run", "--upstrem", "a")).Error().To(MatchError(HaveSuffix("did you mean --upstream?")))
}
