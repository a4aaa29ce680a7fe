package main

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/scenario"
)

// defaultExamples is how many rooms of each rule a report for people lists.
const defaultExamples = 20

// maxWorkers is about as many as one reader can keep busy. Each has its own copy of the station.
const maxWorkers = 8

type replayOptions struct {
	paths      *files
	base       files
	sources    *sources
	output     *outputFlag[*replayReport]
	scenario   string
	maxRefused int
	examples   int
}

func newReplayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay -f FILE... (TRANSCRIPTS... | --station NAME)",
		Short: "Show what a station's rules would have refused in past conversations",
		Long: "Replay plays files of chat transcripts, or what a station has recorded under audit.record, through the\n" +
			"gateway's own engine. It calls no tool server. It reports each conversation's first refusal, grouped by rule.\n" +
			"A call whose rule needs something that the source does not have is counted as not judged.",
		Example: "  convoy replay -f station.yaml chats.jsonl\n" +
			"  convoy replay -f new/ --base old/ --station helpdesk -n shop --since 168h --max-refused 0 -o github\n" +
			"  convoy replay -f station.yaml chats.jsonl --scenario chat-17 > scenarios/chat-17.yaml",
	}
	o, flags := &replayOptions{paths: addFilesFlag(cmd), sources: addSourceFlags(cmd)}, cmd.Flags()
	flags.StringArrayVar((*[]string)(&o.base), "base", nil, "a file or a folder of the station before a change, to report only what the change alters; may be repeated")
	o.output = addOutputFlag(cmd, replayFormats, "text", "the report's format: text, json, or github for Markdown")
	flags.IntVar(&o.maxRefused, "max-refused", 0, "exit with 1 if more conversations than this are refused (default: no limit)")
	flags.IntVar(&o.examples, "examples", 0, fmt.Sprintf("how many conversations to list for each rule (default: %d, or all of them in JSON)", defaultExamples))
	flags.StringVar(&o.scenario, "scenario", "", "print the conversation with this id as a scenario for convoy test, instead of the report")
	for _, ofReport := range []string{"output", "max-refused", "examples"} {
		cmd.MarkFlagsMutuallyExclusive("scenario", ofReport)
	}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("base", completeDataFiles))
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if err := o.output.check(); err != nil {
			return err
		}
		if o.maxRefused < 0 || o.examples < 0 {
			return usagef("--max-refused and --examples cannot be negative")
		}
		return readsStdinOnce(*o.paths, o.base, args)
	}
	cmd.RunE = o.sources.using(o.run)
	return cmd
}

func readsStdinOnce(lists ...[]string) error {
	names := slices.Concat(lists...)
	if i := slices.Index(names, "-"); i >= 0 && slices.Contains(names[i+1:], "-") {
		return usagef("only one file can be -, because standard input can be read only once")
	}
	return nil
}

func (o *replayOptions) run(cmd *cobra.Command) error {
	station, err := o.paths.station(cmd.InOrStdin())
	if err != nil {
		return err
	}
	var base *manifest.Station
	var baseInput *compiler.Input
	if len(o.base) > 0 {
		if base, err = o.base.station(cmd.InOrStdin()); err != nil {
			return fmt.Errorf("--base: %w", err)
		}
		baseInput = &base.Input
	}
	options, err := o.sources.options(station.Plan)
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("examples") {
		if o.examples = defaultExamples; o.output.name == "json" {
			o.examples = math.MaxInt
		}
	}
	options.Trace, options.Examples = o.scenario, o.examples
	judging := replay.NewParallel(station.Input, baseInput, options, min(runtime.GOMAXPROCS(0), maxWorkers))
	err = o.sources.feed(cmd, "Replaying", judging)
	report := judging.Finish()
	if err != nil {
		return err
	}
	o.sources.reportUnreadable(cmd.ErrOrStderr())
	if o.scenario != "" {
		return writeScenarios(cmd, station, report.Traces, o.scenario)
	}
	locateRules(station, report.Rules)
	locateRules(base, report.AllowedRules)
	if err := o.output.write(cmd.OutOrStdout(), newReplayReport(report, o.sources)); err != nil {
		return err
	}
	switch {
	case !cmd.Flags().Changed("max-refused"):
	case report.Refused > o.maxRefused:
		return fmt.Errorf("%s would have been refused, and --max-refused is %d", countOf(report.Refused, "conversation"), o.maxRefused)
	case report.StationCalls == 0 && len(report.OtherTools) > 0:
		return errors.New("--max-refused has checked nothing, because the station has none of the tools that the transcripts call")
	}
	return nil
}

func locateRules(station *manifest.Station, rules []*replay.Rule) {
	for _, rule := range rules {
		rule.File, rule.Line = station.Locate(replay.FieldOf(station.Plan, rule.Rule))
	}
}

// writeScenarios plays what it has written, because a scenario cannot express all that a conversation can.
func writeScenarios(cmd *cobra.Command, station *manifest.Station, traces []*replay.Trace, id string) error {
	if len(traces) == 0 {
		return fmt.Errorf("no conversation has the id %q", id)
	}
	text, err := scenario.Write(station.Plan, traces)
	if err != nil {
		return err
	}
	if _, err := cmd.OutOrStdout().Write(text); err != nil {
		return err
	}
	written, err := scenario.Parse("the scenario", text)
	if err != nil {
		return err
	}
	for i, s := range written {
		failures, err := scenario.NewPlayer(station.Plan).Play(cmd.Context(), s)
		switch {
		case err != nil:
			return err
		case traces[i].Doubt != "":
			return fmt.Errorf("the scenario needs editing, because it expects a verdict on a call that was not judged: %s", traces[i].Doubt)
		case len(failures) > 0:
			return fmt.Errorf("the scenario needs editing, because its step %d fails: %s. A scenario cannot express arguments that are not JSON, "+
				"two answers of one tool in a step, fractions of a second or an admin's actions", failures[0].Step, failures[0].Message)
		}
	}
	return nil
}
