package inputschema

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

// CompileServed compiles a tool server's schema. That describes what the server checks itself, so whatever cannot be
// read, or may be read in another way, is left to the server. The rest is checked.
func CompileServed(text []byte) (*Schema, error) {
	document, err := decodeDocument(text)
	if err != nil {
		return nil, err
	}
	if types, ok := readTypes(document["type"]); ok && !slices.Contains(types, "object") {
		return nil, errRootType
	}
	document["type"] = "object" // Servers often omit it for a tool with no arguments.
	if schema, err := compileRelaxed(document, nil); err == nil {
		return schema, nil
	}
	return compileRelaxed(document, tidy(document))
}

func compileRelaxed(document map[string]any, damaged sets.Set[string]) (*Schema, error) {
	compiled, err := compileDocument(document, newServerPattern)
	if err != nil {
		return nil, err
	}
	relax(compiled, document, damaged)
	compileVariant := func(variant map[string]any) (*Schema, error) { return compileRelaxed(variant, damaged) }
	return &Schema{document: document, compiled: compiled, compileVariant: compileVariant}, nil
}
