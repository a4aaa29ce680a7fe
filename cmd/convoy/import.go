package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/manifest"
	"convoy.dev/convoy/internal/singlefile"
)

const maxImportBytes = 32 << 20

func newImportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Turn a single-file configuration into resources",
		Long: "Import prints the Station, Skills and Playbooks of a file that has station, skills and playbooks in\n" +
			"snake_case, with tasks as maps. FILE may be - for standard input. Each refusal is listed\n" +
			"with its line in FILE. It exits with 1 if there is an error that another file could not fix.",
		Example:           "  convoy import canteen.yaml > resources.yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDataFiles,
	}
	name := cmd.Flags().String("name", "", "the station's name; defaults to station.name, or else to the file's name")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		file := args[0]
		var content []byte
		if file == "-" {
			file = "<stdin>"
			content, err = readAtMost(file, cmd.InOrStdin(), maxImportBytes)
		} else {
			content, err = readFile(file, maxImportBytes)
		}
		if err != nil {
			return err
		}
		result, err := singlefile.Import(file, content, *name)
		if err != nil {
			return err
		}
		if _, err := cmd.OutOrStdout().Write(result.YAML); err != nil {
			return err
		}
		return reportImport(cmd, result)
	}
	return cmd
}

func reportImport(cmd *cobra.Command, result singlefile.Result) error {
	out := cmd.ErrOrStderr()
	for _, note := range result.Notes {
		fmt.Fprintln(out, note)
	}
	if len(result.Refusals)+len(result.Warnings) == 0 {
		return nil
	}
	if err := writeValidationText(out, manifest.Result{Refusals: result.Refusals, Warnings: result.Warnings}); err != nil {
		return err
	}
	if slices.ContainsFunc(result.Refusals, isFatalRefusal) {
		return errReported
	}
	return nil
}

// isFatalRefusal is false for a reference to something that is only missing, because the file may be just one
// part of a station.
func isFatalRefusal(refusal manifest.Finding) bool {
	missing := []compiler.Code{compiler.UnknownSkill, compiler.UnknownProfile, compiler.WhenUnknownKind}
	return refusal.Scope != compiler.ScopeDeferred && !slices.Contains(missing, refusal.Code)
}
