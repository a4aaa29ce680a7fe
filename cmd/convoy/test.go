package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/scenario"
)

func init() { commands = append(commands, newTestCommand) }

func newTestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test -f FILE... SCENARIO...",
		Short: "Run scenarios against stubbed tool servers",
		Long: "Test runs scenario files, or folders of them, through the gateway's own engine. It calls no tool\n" +
			"server. It then lists the tasks that no scenario completed and the guards that never refused a call.\n" +
			"It exits with 1 if a scenario fails.",
		Example: "  convoy test -f config/samples/canteen config/samples/canteen",
		Args:    cobra.MinimumNArgs(1),
	}
	paths := addFilesFlag(cmd)
	cmd.ValidArgsFunction = completeDataFiles
	junit := cmd.Flags().String("junit", "", "also write the results to this file, as JUnit XML")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		station, err := paths.station(cmd)
		if err != nil {
			return err
		}
		scenarios, err := scenario.Load(args...)
		if err != nil {
			return err
		}
		player, report := scenario.NewPlayer(station.Plan), &testReport{}
		for _, s := range scenarios {
			failures, err := player.Play(cmd.Context(), s)
			if err != nil {
				return err
			}
			report.add(s, failures)
		}
		report.unexercised = player.Unexercised()
		if err := report.writeText(cmd.OutOrStdout()); err != nil {
			return err
		}
		if *junit != "" {
			if err := report.writeJUnit(*junit, station.Plan.Name); err != nil {
				return err
			}
		}
		if report.failed > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}

// testReport holds the results of a run of scenarios.
type testReport struct {
	results     []testResult
	failed      int
	unexercised []string
}

type testResult struct {
	scenario *scenario.Scenario
	failures []scenario.Failure
}

func (r *testReport) add(s *scenario.Scenario, failures []scenario.Failure) {
	r.results = append(r.results, testResult{s, failures})
	r.failed += min(len(failures), 1)
}

func (r *testReport) writeText(out io.Writer) error {
	var lines []string
	for _, result := range r.results {
		outcome := "ok    "
		if len(result.failures) > 0 {
			outcome = "FAIL  "
		}
		lines = append(lines, outcome+result.scenario.Name)
		for _, failure := range result.failures {
			lines = append(lines, "      "+failure.String())
		}
	}
	if len(r.unexercised) > 0 {
		lines = append(lines, "", "Never exercised:")
		for _, rule := range r.unexercised {
			lines = append(lines, "  "+rule)
		}
	}
	lines = append(lines, "", fmt.Sprintf("%s: %d passed, %d failed.", countOf(len(r.results), "scenario"), len(r.results)-r.failed, r.failed))
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
