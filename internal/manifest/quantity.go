package manifest

import (
	"fmt"
	"maps"
	"regexp"
	"slices"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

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
