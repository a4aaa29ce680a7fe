package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/manifest/editorschema"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema [KIND]",
		Short: "Print the JSON Schema that editors check resources with",
		Long: "Schema prints the JSON Schema of Station, Skill or Playbook. Without a kind, the schema fits a file that mixes\n" +
			"the three with other objects. Refer to it on a file's first line:\n\n  # yaml-language-server: $schema=convoy.schema.json",
		Example:   "  convoy schema > convoy.schema.json",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: editorschema.Kinds,
		RunE: func(cmd *cobra.Command, args []string) error {
			schema := editorschema.ForAll()
			if len(args) > 0 {
				i := slices.IndexFunc(editorschema.Kinds, func(kind string) bool { return strings.EqualFold(kind, args[0]) })
				if i < 0 {
					return usagef("there is no kind %q: %s", args[0], nameHint(args[0], editorschema.Kinds))
				}
				schema = editorschema.For(editorschema.Kinds[i])
			}
			return printJSON(cmd.OutOrStdout(), schema)
		},
	}
}
