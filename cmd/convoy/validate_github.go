package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"convoy.dev/convoy/internal/manifest"
)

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
