package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/manifest"
)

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
	output := addOutputFlag(cmd, validationFormats, "text", "the report's format: text, json, or github for the annotations of a workflow")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := output.check(); err != nil {
			return err
		}
		set, err := manifest.Load(*paths, cmd.InOrStdin())
		if err != nil {
			return err
		}
		result, err := set.Compile()
		if err != nil {
			return err
		}
		if err := output.write(cmd.OutOrStdout(), result); err != nil {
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

// A newline ends a GitHub workflow command, and a comma or a colon ends one of its properties.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A").Replace
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C").Replace
)

// writeValidationGitHub writes the workflow commands that annotate lines of a pull request. Text from users
// appears only inside those commands, escaped, so that a runner cannot mistake it for a command.
func writeValidationGitHub(out io.Writer, result manifest.Result) error {
	var lines []string
	annotate := func(level string, findings []manifest.Finding) {
		for _, f := range findings {
			lines = append(lines, fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s", level,
				escapeProperty(filepath.ToSlash(filepath.Clean(f.File))), f.Line, f.Code, escapeMessage(f.String())))
		}
	}
	annotate("error", result.Refusals)
	annotate("warning", result.Warnings)
	lines = append(lines, countOf(len(result.Refusals), "refusal")+", "+countOf(len(result.Warnings), "warning")+".")
	_, err := fmt.Fprintln(out, strings.Join(lines, "\n"))
	return err
}
