package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
)

var (
	subcommandList = regexp.MustCompile(`Available Commands:\n((?:  .*\n)+)`)
	helpLines      = regexp.MustCompile(`(?m)^(  -h, --help .*|Use ".*" for more information.*)\n`)
	emptyFlags     = regexp.MustCompile(`\nFlags:\n(\n|$)`)
)

func commandsPage(binary string) (string, error) {
	var index, sections strings.Builder
	var walk func(path []string) error
	walk = func(path []string) error {
		output, err := exec.Command(binary, slices.Concat(path, []string{"--help"})...).Output()
		if err != nil {
			return fmt.Errorf("getting the help of %v: %w", path, err)
		}
		if len(path) > 0 {
			help := emptyFlags.ReplaceAllString(helpLines.ReplaceAllString(string(output), ""), "\n")
			fmt.Fprintf(&sections, "\n%s `convoy %s`\n\n```text\n%s\n```\n", strings.Repeat("#", len(path)+1), strings.Join(path, " "), strings.TrimSpace(help))
		}
		list := subcommandList.FindSubmatch(output)
		if list == nil {
			return nil
		}
		for line := range strings.Lines(string(list[1])) {
			name, summary, _ := strings.Cut(strings.TrimSpace(line), " ")
			if name == "help" || name == "completion" { // Cobra adds these.
				continue
			}
			if len(path) == 0 {
				fmt.Fprintf(&index, "| [`%s`](#convoy-%[1]s) | %s |\n", name, strings.TrimSpace(summary))
			}
			if err := walk(slices.Concat(path, []string{name})); err != nil {
				return err
			}
		}
		return nil
	}
	err := walk(nil)
	return fmt.Sprintf(notice, "convoy --help") + "# Commands\n\n" +
		"The exit status is 0 on success, 1 for a refusal or a failure, and 2 for a usage error.\n`convoy completion` prints a script for [shell completion](importing.md#shells).\n\n" +
		"| `convoy` | description |\n|---|---|\n" + index.String() + sections.String(), err
}
