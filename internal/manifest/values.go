package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/yamldoc"
)

// visit calls found for the node and all its descendants, each with its schema. Where any value is allowed, the
// schema is anyValue.
func visit(n *yamldoc.Node, path string, s *schema.Structural, found func(path string, n *yamldoc.Node, s *schema.Structural)) {
	if n == nil || s == nil {
		return
	}
	if s.XPreserveUnknownFields {
		s = anyValue
	}
	found(path, n, s)
	for _, key := range n.Keys {
		visit(n.Fields[key], path+"."+key, fieldSchema(s, key), found)
	}
	for i, item := range n.Items {
		visit(item, path+"["+strconv.Itoa(i)+"]", itemSchema(s), found)
	}
}

// refuseAmbiguities refuses ambiguous constants in fields whose type the schema does not specify. For example,
// kubectl reads YAML 1.1 and would send the country code NO as false.
func (o *object) refuseAmbiguities(d *definition) {
	visit(o.root.Fields["spec"], "spec", fieldSchema(d.structure, "spec"), func(path string, n *yamldoc.Node, s *schema.Structural) {
		if s == anyValue && n.Ambiguity != "" {
			o.refuse(path, "%s", n.Ambiguity)
		}
		if s.AdditionalProperties == nil {
			return
		}
		for _, key := range n.Keys {
			switch at, ambiguous := path+"."+key, n.Fields[key].AmbiguousKey; {
			case !ambiguous:
			case len(key) == 1: // Many YAML writers leave y and n unquoted, and they are common names.
				o.warnings = append(o.warnings, o.finding(compiler.AmbiguousKey, at,
					fmt.Sprintf("kubectl reads the unquoted key %s as %t: write '%[1]s'", key, yamldoc.BoolWord(key).Bool())))
			default:
				o.refuse(at, "YAML 1.1 and 1.2 read the unquoted key %s differently: write '%[1]s'", key)
			}
		}
	})
}

var longExponent = regexp.MustCompile(`[eE][-+]?0*[1-9]\d{2}`)

// dropHugeQuantities refuses and removes quantities such as 1e-999999999. The schema accepts them, but the
// Kubernetes parser would take hours to parse them.
func (o *object) dropHugeQuantities(path string, value any, s *schema.Structural) {
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at, inner := fmt.Sprintf("%s.%s", path, key), fieldSchema(s, key)
		if inner == nil {
			continue
		}
		if text, _ := fields[key].(string); inner.XIntOrString && longExponent.MatchString(text) {
			o.refuse(at, "the exponent exceeds the limit of two digits: write a quantity such as 1Gi")
			delete(fields, key)
		}
		o.dropHugeQuantities(at, fields[key], inner)
	}
}
