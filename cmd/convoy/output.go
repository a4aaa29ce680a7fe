package main

import (
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

// outputFlag is the --output flag of a command that can write a T in several formats.
type outputFlag[T any] struct {
	name    string
	writers map[string]func(io.Writer, T) error
}

func addOutputFlag[T any](cmd *cobra.Command, writers map[string]func(io.Writer, T) error, byDefault, usage string) *outputFlag[T] {
	o := &outputFlag[T]{writers: writers}
	cmd.Flags().StringVarP(&o.name, "output", "o", byDefault, usage)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(o.names(), cobra.ShellCompDirectiveNoFileComp)))
	return o
}

func (o *outputFlag[T]) names() []string { return slices.Sorted(maps.Keys(o.writers)) }

// check refuses an unknown format. Call it before the command does its work.
func (o *outputFlag[T]) check() error {
	if o.writers[o.name] == nil {
		return usagef("there is no output format %q: %s", o.name, nameHint(o.name, o.names()))
	}
	return nil
}

func (o *outputFlag[T]) write(out io.Writer, value T) error { return o.writers[o.name](out, value) }
