package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/manifest"
)

func init() { commands = append(commands, newValidateCommand) }

func newValidateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "validate -f FILE...",
		Short: "Check resources without a cluster",
		Long: "Validate runs the same schemas and compiler as the admission webhook, and prints every refusal\n" +
			"and warning with its file and line. It exits with 1 if anything is refused.",
		Example: "  convoy validate -f config/samples/canteen\n  kustomize build . | convoy validate -f - -o json",
		Args:    noBareFiles,
	}
	paths := addFilesFlag(cmd)
	output := cmd.Flags().StringP("output", "o", "text", "the report's format: text, json, or github for the annotations of a workflow")
	formats := slices.Sorted(maps.Keys(validationFormats))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp)))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		write, known := validationFormats[*output]
		if !known {
			return usageError{fmt.Errorf("there is no output format %q: %s", *output, nameHint(*output, formats))}
		}
		set, err := paths.load(cmd)
		if err != nil {
			return err
		}
		result, err := set.Compile()
		if err != nil {
			return err
		}
		if err := write(cmd.OutOrStdout(), result); err != nil {
			return err
		}
		if len(result.Refusals) > 0 {
			return errReported
		}
		return nil
	}
	return cmd
}

var validationFormats = map[string]func(io.Writer, manifest.Result) error{
	"text":   writeValidationText,
	"json":   writeValidationJSON,
	"github": writeValidationGitHub,
}

func writeValidationJSON(out io.Writer, result manifest.Result) error {
	return printJSON(out, map[string][]manifest.Finding{
		"refusals": append([]manifest.Finding{}, result.Refusals...),
		"warnings": append([]manifest.Finding{}, result.Warnings...),
	})
}

func writeValidationText(out io.Writer, result manifest.Result) error {
	var lines []string
	for _, refusal := range result.Refusals {
		lines = append(lines, refusal.String())
	}
	for _, warning := range result.Warnings {
		warning.Code = "warning: " + warning.Code
		lines = append(lines, warning.String())
	}
	for _, station := range result.Stations {
		lines = append(lines, fmt.Sprintf("Station %s/%s is valid: %s, %s.", station.Plan.Namespace, station.Plan.Name,
			countOf(len(station.Plan.Skills), "skill"), countOf(len(station.Plan.Playbooks), "playbook")))
	}
	if len(result.Refusals) > 0 {
		lines = append(lines, countOf(len(result.Refusals), "refusal")+".")
	}
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
