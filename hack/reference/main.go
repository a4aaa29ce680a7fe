// Command reference writes the manual's generated pages: the resource reference from the CRDs, and
// the command reference from the help of a built binary.
//
//	reference BINARY FOLDER
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
