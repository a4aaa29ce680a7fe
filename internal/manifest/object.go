package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/spelling"
)

type objectID struct{ kind, namespace, name string }

// object is one Kubernetes object of a file.
type object struct {
	objectID
	file string
	root *node
	// typed is a *Station, a *Skill or a *Playbook, with all of it that could be read.
	typed            metav1.Object
	faults, warnings []compiler.Finding
}

func (o *object) finding(code compiler.Code, path, message string) compiler.Finding {
	return compiler.Finding{Code: code, Kind: o.kind, Name: o.name, Path: path, Message: message}
}

func (o *object) refuse(path, format string, args ...any) {
	o.faults = append(o.faults, o.finding(compiler.Invalid, path, fmt.Sprintf(format, args...)))
}

func (o *object) locate(finding compiler.Finding) Finding {
	return Finding{Finding: finding, File: o.file, Line: o.root.lineOf(finding.Path)}
}

func (o *object) stationName() string {
	if o.kind == v1alpha1.KindStation {
		return o.name
	}
	return o.root.text("spec", "station")
}

// decode takes the API server's steps: prune, default, validate. It then leaves out what was
// refused, so that the compiler can judge the rest.
func (o *object) decode(d *definition) {
	delete(o.root.fields, "status") // A cluster ignores the status that it is given.
	content := o.prune(d)
	o.refuseAmbiguities(d)
	meta := o.takeMetadata(content)
	defaulting.PruneNonNullableNullsWithoutDefaults(content, d.structure)
	defaulting.Default(content, d.structure)

	faults := validation.ValidateCustomResource(nil, forValidation(content), d.validator)
	slices.SortStableFunc(faults, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(b.Type, a.Type), cmp.Compare(a.Detail, b.Detail))
	})
	faults = slices.CompactFunc(faults, func(a, b *field.Error) bool { return a.Field == b.Field })
	for _, fault := range faults {
		steps, rest := o.root.walk(fault.Field)
		if len(steps) == 0 && fault.Type != field.ErrorTypeRequired {
			continue // It sums up a fault that has a path of its own, or that decoding finds.
		}
		o.refuse(fault.Field, "%s", explain(fault, schemaAt(d.structure, steps)))
		if rest == "" && fault.Type != field.ErrorTypeTooMany {
			leaveOut(content, steps)
		}
	}

	o.dropHugeQuantities("spec", content["spec"], fieldSchema(d.structure, "spec"))
	content["metadata"] = meta
	o.typed = newTyped(o.kind)
	err := json.Unmarshal(exactjson.Encode(content), o.typed)
	if tooLarge, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(tooLarge.Value, "number ") {
		o.refuse(tooLarge.Field, "the %s is out of range: write a smaller whole number", tooLarge.Value)
	} else if err != nil {
		o.refuse("spec", "a value cannot be read, so correct it: %v", err)
	}
	o.typed.SetName(o.name)
	o.typed.SetNamespace(o.namespace)
}

// forValidation copies content without the exact numbers of its free values, which the validator
// refuses wherever the schema names no type.
func forValidation(value any) any {
	switch v := value.(type) {
	case json.Number:
		approximate, _ := v.Float64()
		return approximate
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = forValidation(item)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, field := range v {
			object[key] = forValidation(field)
		}
		return object
	default:
		return value
	}
}

func newTyped(kind string) metav1.Object {
	switch kind {
	case v1alpha1.KindStation:
		return &v1alpha1.Station{}
	case v1alpha1.KindSkill:
		return &v1alpha1.Skill{}
	default:
		return &v1alpha1.Playbook{}
	}
}

// prune refuses the unknown fields, and returns the object without them. A misspelt field is also
// read as the one that was meant, so that its absence earns no second refusal.
func (o *object) prune(d *definition) map[string]any {
	meant := map[string]string{}
	for {
		content, _ := o.root.data(d.reading).(map[string]any)
		unknown := pruning.PruneWithOptions(content, d.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		mended := false
		for _, path := range unknown {
			if _, seen := meant[path]; !seen {
				meant[path] = o.mend(d, path)
				mended = mended || meant[path] != ""
			}
		}
		if mended {
			continue
		}
		for _, path := range unknown {
			o.refuseUnknown(d, path, meant[path])
		}
		return content
	}
}

// mend copies a misspelt field to the absent one that it resembles, and returns that one's name.
func (o *object) mend(d *definition, path string) string {
	steps, rest := o.root.walk(path)
	if rest != "" || len(steps) == 0 {
		return ""
	}
	parent, last := o.root, steps[len(steps)-1]
	if len(steps) > 1 {
		parent = steps[len(steps)-2].node
	}
	s := schemaAt(d.structure, steps[:len(steps)-1])
	if s == nil {
		return ""
	}
	name := spelling.Closest(last.key, maps.Keys(s.Properties))
	if name == "" || name == "status" || parent.fields[name] != nil {
		return ""
	}
	parent.fields[name] = last.node
	return name
}

func (o *object) refuseUnknown(d *definition, path, meant string) {
	const unknown = "a %s has no such field, so it would do nothing: %s"
	if meant != "" {
		o.refuse(path, unknown, o.kind, "write "+meant)
		return
	}
	steps, _ := o.root.walk(path)
	// Under a value of the wrong type every field is unknown, and the type is what is refused.
	if s := schemaAt(d.structure, steps[:max(len(steps)-1, 0)]); s != nil && s.Type == "object" {
		o.refuse(path, unknown, o.kind, "remove it, or write one of "+strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", "))
	}
}

// takeMetadata checks the metadata, which a CRD's schema leaves to the API server, and takes it out.
func (o *object) takeMetadata(content map[string]any) *metav1.ObjectMeta {
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	delete(content, "metadata")
	if err != nil {
		o.refuse("metadata", "a value has the wrong type, so put quotes around names, labels and annotations: %v", err)
		return &metav1.ObjectMeta{}
	}
	for _, path := range unknown {
		o.refuse(path, "metadata has no such field, so it would do nothing: remove it")
	}
	meta.Namespace = o.namespace
	faults := metavalidation.ValidateObjectMeta(meta, true, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	slices.SortFunc(faults, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	for _, fault := range slices.CompactFunc(faults, func(a, b *field.Error) bool { return a.Field == b.Field }) {
		o.refuse(fault.Field, "no cluster would take this: %s", fault.ErrorBody())
	}
	return meta
}

// leaveOut blanks the value at the end of the steps. A list keeps its length, and so its paths.
// A refused name stays, since others refer to it.
func leaveOut(value any, steps []step) {
	for i, step := range steps {
		last := i == len(steps)-1
		switch container := value.(type) {
		case map[string]any:
			value = container[step.key]
			if _, isText := value.(string); last && (!isText || step.key != "name") {
				delete(container, step.key)
			}
		case []any:
			if step.index >= len(container) {
				return
			}
			if value = container[step.index]; last {
				container[step.index] = nil
			}
		}
	}
}

var typeAdvice = map[string]string{
	"string": "text, in quotes if it looks like anything else", "boolean": "true or false, with no quotes",
	"integer": "a whole number", "number": "a number", "array": "a list", "object": "a mapping of fields",
	"": "a quantity, such as 1Gi",
}

// explain words a fault that the schema found in a field.
func explain(fault *field.Error, s *schema.Structural) string {
	switch {
	case fault.Type == field.ErrorTypeRequired:
		return "this field is required: add it"
	case s == nil:
	case fault.Type == field.ErrorTypeTypeInvalid:
		return "the value has the wrong type: write " + typeAdvice[s.Type]
	case s.ValueValidation == nil:
	case fault.Type == field.ErrorTypeTooMany && s.ValueValidation.MaxItems != nil:
		return fmt.Sprintf("the list is past the limit of %d entries: remove some", *s.ValueValidation.MaxItems)
	case strings.Contains(s.ValueValidation.Pattern, "(ms|s|m|h)"):
		return fmt.Sprintf("%q is not a duration: write a number with ms, s, m or h, such as 30s or 1h30m", fault.BadValue)
	}
	return "the schema refuses this: " + strings.Replace(fault.ErrorBody(), fault.Field+" in body ", "it ", 1)
}
