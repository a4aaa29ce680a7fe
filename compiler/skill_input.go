package compiler

import (
	"cmp"
	"slices"

	"convoy.dev/convoy/compiler/inputschema"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

func (k *skill) resolveInput() {
	if k.spec.Input == nil {
		return
	}
	at := k.at.field("input")
	var err error
	if k.Input, err = inputschema.Compile(k.spec.Input.Raw); err != nil {
		at.refuse(Invalid, ScopeObject, "this schema cannot be used to check arguments, because %v: write a JSON Schema with type: object", err)
	} else if keyword := k.Input.RootCombinator(); keyword != "" {
		at.field(keyword).refuse(Invalid, ScopeObject,
			"MCP hosts reject a tool whose schema has %s at its root: move it under a property, or check the arguments in a guard", keyword)
	}
}

func (k *skill) resolveExtraInput() {
	if len(k.ExtraNames) == 0 {
		return
	}
	at, properties := k.at.field("extraInput"), map[string]any{}
	for _, name := range k.ExtraNames {
		if k.Input != nil && k.Input.Declares(name) || name == plan.KindArgument && len(k.Kinds) > 1 && !k.hasOffers() {
			at.field(name).refuse(DuplicateName, ScopeObject, "the tool already has an argument %q: rename or remove one", name)
		}
		properties[name] = decodeValue(at.field(name), new(k.spec.ExtraInput[name]))
	}
	var err error
	if k.Extra, err = inputschema.Compile(exactjson.Encode(map[string]any{"type": "object", "properties": properties, "required": k.ExtraNames})); err != nil {
		at.refuse(Invalid, ScopeObject, "these arguments cannot be checked, because %v: give each a JSON Schema, such as {type: string}", err)
	}
}

// withheld lists the arguments of extraInput that some fields do not name.
func (k *skill) withheld(fields expression.Fields) []string {
	return slices.DeleteFunc(slices.Clone(k.ExtraNames), fields.Mention)
}

// borrowedInput describes the arguments of a skill whose calls all have args. It returns nil if the skill reads none.
func (k *skill) borrowedInput() *plan.BorrowedInput {
	calls := k.Calls()[len(k.Lookups):]
	if k.Input != nil || k.Passthrough() != nil || len(calls) == 0 {
		return nil
	}
	var sent []expression.Read
	for _, call := range calls {
		sent = append(sent, call.Args.Reads()...)
	}
	for _, kind := range k.Kinds {
		sent = append(sent, kind.Item.Reads()...)
	}
	read := k.Reads()
	for _, step := range k.steps {
		for _, guard := range step.task.Guards {
			read = append(read, guard.AllReads()...)
		}
		read = append(read, step.Subject.Reads()...)
	}
	borrowed := &plan.BorrowedInput{From: calls[0], Sent: k.argumentsIn(k.Definitions.Through(sent)), Read: k.argumentsIn(k.Definitions.Through(read))}
	if len(borrowed.Sent) == 0 { // Nothing then ties the arguments to that tool.
		borrowed.Sent = borrowed.Read
	}
	if len(borrowed.Read) == 0 {
		return nil
	}
	return borrowed
}

// argumentsIn names the arguments that the reads need from the tool's schema, with "" for a read of all of them.
func (k *skill) argumentsIn(reads []expression.Read) (names []string) {
	itemIsArguments := k.Invoke == nil && slices.ContainsFunc(k.Kinds, func(kind *plan.Kind) bool { return kind.Item == nil })
	for _, read := range reads {
		if read.Variable != expression.Args && (!itemIsArguments || read.Variable != expression.Item && read.Variable != expression.Items) {
			continue
		}
		name := cmp.Or(read.Path[:min(len(read.Path), 1)]...)
		if !slices.Contains(k.AddedArguments(), name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
