package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/scenario"
)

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
		station, err := paths.station(cmd.InOrStdin())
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
			report.results = append(report.results, testResult{s, failures})
			report.failed += min(len(failures), 1)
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

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each file of scenarios.
func (r *testReport) writeJUnit(file, station string) error {
	all := junitSuites{junitCounts: junitCounts{Name: station, Tests: len(r.results), Failures: r.failed}}
	for _, result := range r.results {
		s := result.scenario
		i := slices.IndexFunc(all.Suites, func(suite *junitSuite) bool { return suite.Name == s.File })
		if i < 0 {
			i, all.Suites = len(all.Suites), append(all.Suites, &junitSuite{junitCounts: junitCounts{Name: s.File}})
		}
		suite, played := all.Suites[i], junitCase{Name: s.Name, Class: s.File, File: s.File, Line: s.Line}
		if len(result.failures) > 0 {
			var lines []string
			for _, failure := range result.failures {
				lines = append(lines, failure.String())
			}
			played.Failure = &junitFailure{Message: result.failures[0].Message, Text: strings.Join(lines, "\n")}
			suite.Failures++
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, played)
	}
	content, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(xml.Header+string(content)+"\n"), 0o644)
}
