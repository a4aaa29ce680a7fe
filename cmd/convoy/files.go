package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/internal/manifest"
)

// files is the value of the -f flag: the paths of a command's resources.
type files []string

// addFilesFlag adds the required -f flag to a command.
func addFilesFlag(cmd *cobra.Command) *files {
	paths := new(files)
	cmd.Flags().StringArrayVarP((*[]string)(paths), "filename", "f", nil,
		"a file or a folder of resources, or - for standard input; may be repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("filename", completeDataFiles))
	return paths
}

// noBareFiles is the Args of a command that takes files only through -f. cobra.NoArgs would report a path as an
// unknown command.
func noBareFiles(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("write -f before %q, and before each file or folder", args[0])
	}
	return nil
}

// station loads and compiles the files, which must hold exactly one station.
func (f *files) station(stdin io.Reader) (*manifest.Station, error) {
	set, err := manifest.Load(*f, stdin)
	if err != nil {
		return nil, err
	}
	return set.Station()
}
