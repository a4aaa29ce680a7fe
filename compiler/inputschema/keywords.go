package inputschema

import (
	"encoding/json"
	"math/big"
	"slices"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// annotations are the keywords that constrain no value, so that nothing is lost with them.
var annotations = []string{"$comment", "$defs", "default", "definitions", "deprecated", "description", "examples", "readOnly", "title", "writeOnly"}

// modernize rewrites the keywords that earlier drafts and OpenAPI 3.0 write in another way than draft 2020-12.
func modernize(schema map[string]any) {
	for _, keyword := range []string{"$schema", "$vocabulary", "$recursiveAnchor"} {
		delete(schema, keyword)
	}
	for exclusive, bound := range map[string]string{"exclusiveMinimum": "minimum", "exclusiveMaximum": "maximum"} {
		if strict, isFlag := schema[exclusive].(bool); isFlag {
			if delete(schema, exclusive); strict && schema[bound] != nil {
				schema[exclusive] = schema[bound]
				delete(schema, bound)
			}
		}
	}
	if tuple, isList := schema["items"].([]any); isList {
		schema["prefixItems"], schema["items"] = tuple, schema["additionalItems"]
	}
	delete(schema, "additionalItems")
}

// readPlainKeyword returns the valid form of a keyword that holds no subschema, or false if it has none.
func readPlainKeyword(keyword string, value any) (any, bool) {
	if expression.CheckNumbers(value) != nil {
		return nil, false
	}
	switch keyword {
	case "exclusiveMaximum", "exclusiveMinimum", "maximum", "minimum":
		return readNumber(value, func(*big.Rat) bool { return true })
	case "multipleOf":
		return readNumber(value, func(n *big.Rat) bool { return n.Sign() > 0 })
	case "maxContains", "maxItems", "maxLength", "maxProperties", "minContains", "minItems", "minLength", "minProperties":
		return readNumber(value, func(n *big.Rat) bool { return n.Sign() >= 0 && n.IsInt() })
	case "$comment", "$ref", "contentEncoding", "contentMediaType", "description", "format", "pattern", "title":
		return value, typeOf(value) == stringType
	case "deprecated", "readOnly", "uniqueItems", "writeOnly":
		return value, typeOf(value) == booleanType
	case "examples":
		return value, typeOf(value) == arrayType
	case "enum":
		values, _ := value.([]any)
		return distinct(values), len(values) > 0
	case "required":
		return readNames(value)
	case "dependentRequired":
		lists, ok := value.(map[string]any)
		for name := range lists {
			var isList bool
			lists[name], isList = readNames(lists[name])
			ok = ok && isList
		}
		return lists, ok
	case "type":
		types, ok := readTypes(value)
		if typeOf(value) == stringType {
			return value, ok
		}
		return types, ok
	case "$dynamicRef", "$recursiveRef": // The anchors that they need are gone.
		return nil, false
	default:
		return value, true
	}
}

// readNumber also accepts a number in quotes.
func readNumber(value any, isAllowed func(*big.Rat) bool) (any, bool) {
	value, _ = exactjson.Decode([]byte(exactjson.Text(value)))
	number, ok := value.(json.Number)
	if !ok || expression.CheckNumbers(number) != nil {
		return nil, false
	}
	exact, ok := new(big.Rat).SetString(string(number))
	return number, ok && isAllowed(exact)
}

func readNames(value any) ([]any, bool) {
	names, ok := value.([]any)
	return distinct(names), ok && !slices.ContainsFunc(names, func(name any) bool { return typeOf(name) != stringType })
}

// readTypes fails if any of the types is unknown, because that one could stand for any value.
func readTypes(value any) ([]any, bool) {
	if typeOf(value) == stringType {
		value = []any{value}
	}
	types, ok := readNames(value)
	return types, ok && len(types) > 0 && !slices.ContainsFunc(types, func(name any) bool { return typesByName[name.(string)] == 0 })
}

func distinct(values []any) []any {
	kept, seen := []any{}, map[string]bool{}
	for _, value := range values {
		if key := string(exactjson.Encode(value)); !seen[key] {
			kept, seen[key] = append(kept, value), true
		}
	}
	return kept
}
