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
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
	"convoy.dev/convoy/internal/spelling"
	"convoy.dev/convoy/internal/yamldoc"
)

type objectID struct{ kind, namespace, name string }

// object is one Kubernetes object of a file.
type object struct {
	objectID
	file string
	root *yamldoc.Node
	// typed is a *Station, a *Skill or a *Playbook, with every field that could be read.
	typed                  metav1.Object
	schemaErrors, warnings []compiler.Finding
}

func (o *object) finding(code compiler.Code, path, message string) compiler.Finding {
	return compiler.Finding{Code: code, Kind: o.kind, Name: o.name, Path: path, Message: message}
}

func (o *object) refuse(path, format string, args ...any) {
	o.schemaErrors = append(o.schemaErrors, o.finding(compiler.Invalid, path, fmt.Sprintf(format, args...)))
}

func (o *object) locate(finding compiler.Finding) Finding {
	return Finding{Finding: finding, File: o.file, Line: o.root.LineOf(finding.Path)}
}

func (o *object) stationName() string {
	if o.kind == v1alpha1.KindStation {
		return o.name
	}
	return o.root.StringAt("spec", "station")
}

// decode prunes, defaults and validates the object, as the API server does. It then removes the invalid values, so
// that the compiler can check the rest.
func (o *object) decode(d *definition) {
	delete(o.root.Fields, "status") // The API server ignores status in an applied object.
	content := o.prune(d)
	o.refuseAmbiguities(d)
	meta := o.takeMetadata(content)
	defaulting.PruneNonNullableNullsWithoutDefaults(content, d.structure)
	defaulting.Default(content, d.structure)

	errs := validation.ValidateCustomResource(nil, expression.MapNumbers(content, toFloat), d.validator)
	slices.SortStableFunc(errs, func(a, b *field.Error) int {
		return cmp.Or(cmp.Compare(a.Field, b.Field), cmp.Compare(b.Type, a.Type), cmp.Compare(a.Detail, b.Detail))
	})
	errs = slices.CompactFunc(errs, func(a, b *field.Error) bool { return a.Field == b.Field })
	for _, fieldErr := range errs {
		steps, rest := o.root.Walk(fieldErr.Field)
		if len(steps) == 0 && fieldErr.Type != field.ErrorTypeRequired {
			continue // This summarizes an error that has its own path, or that decoding reports.
		}
		o.refuse(fieldErr.Field, "%s", explain(fieldErr, schemaAt(d.structure, steps)))
		if rest == "" && fieldErr.Type != field.ErrorTypeTooMany {
			clearValue(content, steps)
		}
	}

	o.dropHugeQuantities("spec", content["spec"], fieldSchema(d.structure, "spec"))
	content["metadata"] = meta
	err := json.Unmarshal(exactjson.Encode(content), o.typed)
	if tooLarge, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && strings.HasPrefix(tooLarge.Value, "number ") {
		o.refuse(tooLarge.Field, "the %s is out of range: write a smaller whole number", tooLarge.Value)
	} else if err != nil {
		o.refuse("spec", "a value cannot be read (%v): correct it", err)
	}
}

// toFloat converts a json.Number, which the validator rejects wherever the schema specifies no type.
func toFloat(number any) any {
	approximate, _ := number.(json.Number).Float64()
	return approximate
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

// prune refuses unknown fields, and returns the object without them. A misspelled field is also read under its
// intended name, so that the missing field does not cause a second refusal.
func (o *object) prune(d *definition) map[string]any {
	intended := map[string]string{}
	for {
		content, _ := toUnstructured(o.root, d.withMetadata).(map[string]any)
		unknown := pruning.PruneWithOptions(content, d.structure, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
		corrected := false
		for _, path := range unknown {
			if _, seen := intended[path]; !seen {
				intended[path] = o.correctSpelling(d, path)
				corrected = corrected || intended[path] != ""
			}
		}
		if corrected {
			continue
		}
		for _, path := range unknown {
			o.refuseUnknown(d, path, intended[path])
		}
		return content
	}
}

// correctSpelling copies a misspelled field to the missing field that it resembles, and returns that field's name.
func (o *object) correctSpelling(d *definition, path string) string {
	steps, rest := o.root.Walk(path)
	if rest != "" || len(steps) == 0 {
		return ""
	}
	parent, last := o.root, steps[len(steps)-1]
	if len(steps) > 1 {
		parent = steps[len(steps)-2].Node
	}
	s := schemaAt(d.structure, steps[:len(steps)-1])
	if s == nil {
		return ""
	}
	name := spelling.Closest(last.Key, maps.Keys(s.Properties))
	if name == "" || name == "status" || parent.Fields[name] != nil {
		return ""
	}
	parent.Fields[name] = last.Node
	return name
}

func (o *object) refuseUnknown(d *definition, path, intended string) {
	const unknown = "a %s has no such field, so it would have no effect: %s"
	if intended != "" {
		o.refuse(path, unknown, o.kind, "write "+intended)
		return
	}
	steps, _ := o.root.Walk(path)
	// Inside a value of the wrong type, every field is unknown. Only the type is refused.
	if s := schemaAt(d.structure, steps[:max(len(steps)-1, 0)]); s != nil && s.Type == "object" {
		o.refuse(path, unknown, o.kind, "remove it, or write one of "+strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", "))
	}
}

// takeMetadata validates the metadata, which a CRD's schema does not cover, and removes it from content.
func (o *object) takeMetadata(content map[string]any) *metav1.ObjectMeta {
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(content, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	delete(content, "metadata")
	if err != nil {
		o.refuse("metadata", "a value has the wrong type, so put quotes around names, labels and annotations: %v", err)
		return &metav1.ObjectMeta{}
	}
	for _, path := range unknown {
		o.refuse(path, "metadata has no such field, so it would have no effect: remove it")
	}
	meta.Namespace = o.namespace
	errs := metavalidation.ValidateObjectMeta(meta, true, metavalidation.NameIsDNSSubdomain, field.NewPath("metadata"))
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	for _, fieldErr := range slices.CompactFunc(errs, func(a, b *field.Error) bool { return a.Field == b.Field }) {
		o.refuse(fieldErr.Field, "Kubernetes would reject this value: %s", fieldErr.ErrorBody())
	}
	return meta
}

// clearValue removes the value at the end of the steps. A list keeps its length, so that paths stay valid. An
// invalid name is kept, because other fields refer to it.
func clearValue(value any, steps []yamldoc.Step) {
	for i, step := range steps {
		last := i == len(steps)-1
		switch container := value.(type) {
		case map[string]any:
			value = container[step.Key]
			if _, isString := value.(string); last && (!isString || step.Key != "name") {
				delete(container, step.Key)
			}
		case []any:
			if step.Index >= len(container) {
				return
			}
			if value = container[step.Index]; last {
				container[step.Index] = nil
			}
		}
	}
}

var typeAdvice = map[string]string{
	"string": "a string, in quotes if it looks like another type", "boolean": "true or false, with no quotes",
	"integer": "a whole number", "number": "a number", "array": "a list", "object": "a mapping of fields",
	"": "a quantity, such as 1Gi",
}

// explain returns the message for a schema validation error.
func explain(fieldErr *field.Error, s *schema.Structural) string {
	switch {
	case fieldErr.Type == field.ErrorTypeRequired:
		return "this field is required: add it"
	case s == nil:
	case fieldErr.Type == field.ErrorTypeTypeInvalid:
		return "the value has the wrong type: write " + typeAdvice[s.Type]
	case s.ValueValidation == nil:
	case fieldErr.Type == field.ErrorTypeTooMany && s.ValueValidation.MaxItems != nil:
		return fmt.Sprintf("the list exceeds the limit of %d entries: remove some", *s.ValueValidation.MaxItems)
	case strings.Contains(s.ValueValidation.Pattern, "(ms|s|m|h)"):
		return fmt.Sprintf("%q is not a duration: write a number with ms, s, m or h, such as 30s or 1h30m", fieldErr.BadValue)
	}
	return "the value does not match the schema: " + strings.Replace(fieldErr.ErrorBody(), fieldErr.Field+" in body ", "it ", 1)
}
