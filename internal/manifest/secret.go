package manifest

import (
	"encoding/base64"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler"
)

// addSecret reads data and then stringData, which takes precedence. Its refusals never include a value.
func (s *Set) addSecret(o *object) {
	refuse := func(path, message string) {
		s.refusals = append(s.refusals, o.locate(o.finding(compiler.Invalid, path, message)))
	}
	values := map[string][]byte{}
	for _, section := range []string{"data", "stringData"} {
		written := o.root.Fields[section]
		if written == nil {
			continue
		}
		if written.Fields == nil && !written.IsNull() {
			refuse(section, "this is not a mapping, so the Secret would have no keys: write key: value")
		}
		for _, key := range slices.Sorted(maps.Keys(written.Fields)) {
			value := toUnstructured(written.Fields[key], allStrings)
			text, isString := value.(string)
			if !isString && value != nil {
				refuse(section+"."+key, "a Secret can contain only strings: put quotes around the value")
				continue
			}
			values[key] = []byte(text)
			if section == "data" {
				var err error
				if values[key], err = base64.StdEncoding.DecodeString(text); err != nil {
					refuse(section+"."+key, "the value is not base64: encode it, or write it under stringData")
				}
			}
		}
	}
	if s.secrets[o.namespace] == nil {
		s.secrets[o.namespace] = Secrets{}
	}
	s.secrets[o.namespace][o.name] = values
}
