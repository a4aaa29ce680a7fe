package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/internal/spelling"
)

// nameHint suggests what to write instead of a name that is not one of names.
func nameHint(written string, names []string) string {
	const longestList = 20
	switch closest := spelling.Closest(written, slices.Values(names)); {
	case closest != "":
		return fmt.Sprintf("did you mean %q?", closest)
	case len(names) == 0:
		return "there are none"
	case len(names) > longestList:
		return "write one such as " + strings.Join(names[:longestList], ", ")
	default:
		return "write one of " + strings.Join(names, ", ")
	}
}

// suggestFlag adds the nearest flag to the error of an unknown one.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	if closest := spelling.Closest(unknown.GetSpecifiedName(), slices.Values(names)); closest != "" {
		return fmt.Errorf("%w: did you mean --%s?", err, closest)
	}
	return err
}

func completeDataFiles(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return []cobra.Completion{"yaml", "yml", "json"}, cobra.ShellCompDirectiveFilterFileExt
}

// completionWithDescription collapses the description to one line, because a shell reads only one.
func completionWithDescription(name, description string) cobra.Completion {
	return cobra.CompletionWithDesc(name, strings.Join(strings.Fields(description), " "))
}

// planForCompletion returns the plan of the files typed so far, or nil. It never reads standard input.
func (f *files) planForCompletion() *plan.Plan {
	station, err := f.station(strings.NewReader(""))
	if err != nil {
		return nil
	}
	return station.Plan
}

// completeUpstreams completes the NAME= part of --upstream.
func (f *files) completeUpstreams(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if served := f.planForCompletion(); served != nil {
		for _, upstream := range served.Spec.Upstreams {
			names = append(names, upstream.Name+"=")
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
