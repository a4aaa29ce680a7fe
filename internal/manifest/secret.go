package manifest

import (
	"encoding/base64"
	"maps"
	"slices"

	"convoy.dev/convoy/compiler"
)

// addSecret reads data, then stringData over it. No refusal shows a value.
func (s *Set) addSecret(o *object) {
	refuse := func(path, message string) {
		s.refusals = append(s.refusals, o.locate(o.finding(compiler.Invalid, path, message)))
	}
	values := map[string][]byte{}
	for _, section := range []string{"data", "stringData"} {
		written := o.root.fields[section]
		if written == nil {
			continue
		}
		if written.items != nil || written.scalar != nil {
			refuse(section, "this is no mapping, so the Secret would have no keys: write key: value")
		}
		for _, key := range slices.Sorted(maps.Keys(written.fields)) {
			value := written.fields[key].data(allText)
			text, isText := value.(string)
			if !isText && value != nil {
				refuse(section+"."+key, "a Secret holds only text: put quotes around the value")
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
