package main

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/diagram"
)

func newGraphCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "graph -f FILE... PLAYBOOK",
		Short:   "Draw a playbook as Mermaid",
		Long:    "Graph prints a playbook's tasks, choices and order as a Mermaid flowchart.",
		Example: "  convoy graph -f config/samples/canteen meal-order",
		Args:    cobra.ExactArgs(1),
	}
	paths := addFilesFlag(cmd)
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if served := paths.planForCompletion(); served != nil && len(args) == 0 {
			for _, playbook := range served.Playbooks {
				names = append(names, completionWithDescription(playbook.Name, playbook.Goal))
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		station, err := paths.station(cmd.InOrStdin())
		if err != nil {
			return err
		}
		playbook := station.Plan.PlaybookByName[args[0]]
		if playbook == nil {
			return fmt.Errorf("the station has no playbook %q: %s", args[0], nameHint(args[0], slices.Sorted(maps.Keys(station.Plan.PlaybookByName))))
		}
		_, err = io.WriteString(cmd.OutOrStdout(), diagram.Of(playbook).Mermaid())
		return err
	}
	return cmd
}
