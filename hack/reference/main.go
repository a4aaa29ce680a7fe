// Command reference writes the manual's generated pages: the resource reference from the CRDs, and
// the command reference from the help of a built binary.
//
//	reference BINARY FOLDER
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const notice = "<!-- Written by make generate, from %s. Do not edit. -->\n\n"

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "reference:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("usage: reference BINARY FOLDER")
	}
	binary, folder := args[0], args[1]
	commands, err := commandsPage(binary)
	if err != nil {
		return err
	}
	return errors.Join(
		os.MkdirAll(folder, 0o755),
		os.WriteFile(filepath.Join(folder, "commands.md"), []byte(commands), 0o644),
		os.WriteFile(filepath.Join(folder, "resources.md"), []byte(resourcesPage()), 0o644),
	)
}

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
