package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/guidance/patterns"
	"convoy.dev/convoy/runtime/replay"
	"convoy.dev/convoy/runtime/replay/suggest"
)

var suggestionFormats = map[string]func(io.Writer, []patterns.Suggestion) error{
	"yaml": writeSuggestions,
	"json": func(out io.Writer, suggestions []patterns.Suggestion) error { return printJSON(out, suggestions) },
}

func newSuggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "suggest -f FILE... (TRANSCRIPTS... | --station NAME)",
		Short: "Propose playbooks from past conversations",
		Long: "Suggest finds the procedures that agents follow in files of chat transcripts, or in what a station has\n" +
			"recorded under audit.record. It prints each as one new Playbook in audit mode, which loads beside the\n" +
			"station's files. A comment says how many conversations it would have refused, according to a replay.",
		Example: "  convoy suggest -f station.yaml chats.jsonl > suggested.yaml\n" +
			"  convoy suggest -f station/ --station helpdesk -n shop --since 168h -o json",
	}
	paths, sources := addFilesFlag(cmd), addSourceFlags(cmd)
	output := addOutputFlag(cmd, suggestionFormats, "yaml", "the format: yaml, or json for a list that has the figures as fields")
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		if err := output.check(); err != nil {
			return err
		}
		return readsStdinOnce(*paths, args)
	}
	cmd.RunE = sources.using(func(cmd *cobra.Command) error {
		result, err := suggestFrom(cmd, paths, sources)
		if err != nil {
			return err
		}
		sources.reportUnreadable(cmd.ErrOrStderr())
		explainMissingSuggestions(cmd.ErrOrStderr(), result)
		return output.write(cmd.OutOrStdout(), result.Suggestions)
	})
	return cmd
}

func suggestFrom(cmd *cobra.Command, paths *files, sources *sources) (result suggest.Result, err error) {
	station, err := paths.station(cmd.InOrStdin())
	if err != nil {
		return result, err
	}
	options, err := sources.options(station.Plan)
	if err != nil {
		return result, err
	}
	if slices.ContainsFunc(sources.files, isPipe) {
		folder, err := os.MkdirTemp("", "convoy-suggest-")
		if err != nil {
			return result, err
		}
		defer os.RemoveAll(folder)
		if sources.files, err = copyPipes(sources.files, cmd.InOrStdin(), folder); err != nil {
			return result, err
		}
	}
	label := "Mining"
	return suggest.From(func(sink replay.Sink) error {
		err := sources.feed(cmd, label, sink)
		label = "Replaying"
		return err
	}, station.Plan, suggest.Options{Setting: options.Setting, Workers: min(runtime.GOMAXPROCS(0), maxWorkers)})
}

// copyPipes replaces each pipe with a copy in the folder, because the transcripts have to be read more than once.
func copyPipes(names []string, stdin io.Reader, folder string) ([]string, error) {
	names = slices.Clone(names)
	for i, name := range names {
		if isPipe(name) {
			names[i] = filepath.Join(folder, "pipe-"+strconv.Itoa(i+1)+filepath.Ext(name))
			if err := copyPipe(name, stdin, names[i]); err != nil {
				return nil, err
			}
		}
	}
	return names, nil
}

func copyPipe(name string, stdin io.Reader, to string) error {
	from := stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		from = file
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Close())
}

func explainMissingSuggestions(out io.Writer, result suggest.Result) {
	switch {
	case result.Dropped > 0:
		fmt.Fprintf(out, "Left out %s, because any playbook would have refused most of the conversations that it came from.\n", countOf(result.Dropped, "procedure"))
	case len(result.Suggestions) > 0:
	case result.Writing == 0:
		fmt.Fprintln(out, "There is nothing to suggest: no conversation has made a write that the station offers and no playbook governs.")
	default:
		fmt.Fprintf(out, "There is nothing to suggest from the %s with a write that no playbook governs: at least %d must take the same steps, in the same order.\n",
			countOf(result.Writing, "conversation"), patterns.MinRooms)
	}
}

func writeSuggestions(out io.Writer, suggestions []patterns.Suggestion) error {
	documents := make([]string, len(suggestions))
	for i, suggestion := range suggestions {
		documents[i] = suggestion.YAML
	}
	_, err := io.WriteString(out, strings.Join(documents, "---\n"))
	return err
}
