package openapi

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	bodyArgument    = "body"
	maxRequestBytes = 4 << 20
	maxNameBytes    = 1024
)

var (
	locations   = []string{openapi3.ParameterInPath, openapi3.ParameterInQuery, openapi3.ParameterInHeader}
	errTooLarge = errors.New("expands beyond the limit of 4 MiB, or of 1 KiB for a field name")
)

// Request builds the HTTP request for the arguments, under a base URL. Its errors never include an address.
func (o *Operation) Request(ctx context.Context, base string, arguments []byte) (*http.Request, error) {
	if o.Err != nil {
		return nil, o.Err
	}
	var args object
	if err := exactjson.DecodeInto(arguments, &args); err != nil {
		return nil, errors.New("its arguments are not a JSON object")
	}
	given, err := o.groupArguments(args)
	if err != nil {
		return nil, err
	}
	address, err := o.buildURL(base, given)
	if err != nil {
		return nil, err
	}
	header, err := o.header(given[openapi3.ParameterInHeader])
	if err != nil {
		return nil, err
	}
	var content []byte
	if value := args[bodyArgument]; value != nil || o.body != nil && o.body.required {
		if value == nil {
			value = object{} // The body is required, but all its fields were optional and omitted.
		}
		var mediaType string
		if content, mediaType, err = o.encodeBody(value); err != nil {
			return nil, err
		}
		header.Set("Content-Type", mediaType)
	}
	request, err := http.NewRequestWithContext(ctx, o.Method, address, bytes.NewReader(content))
	if err != nil {
		return nil, errors.New("its URL is malformed")
	}
	request.Header = header
	return request, nil
}

// groupArguments returns the value of each parameter by location and name. It rejects unknown arguments.
func (o *Operation) groupArguments(args object) (map[string]object, error) {
	given := map[string]object{}
	for _, location := range slices.Sorted(maps.Keys(args)) {
		fields, isObject := args[location].(object)
		switch {
		case args[location] == nil || location == bodyArgument && o.body != nil:
		case !isObject || !slices.Contains(locations, location):
			return nil, o.unknown(location)
		default:
			given[location] = object{}
			if err := o.collect(location, "", fields, given[location]); err != nil {
				return nil, err
			}
		}
	}
	for _, p := range o.parameters {
		if p.required && given[p.in][p.name] == nil {
			return nil, fmt.Errorf("%s.%s is required", p.in, p.name)
		}
	}
	return given, nil
}

// collect copies the parameters of one location. It also finds a parameter such as page.size, which a dotted key
// has turned into a nested object.
func (o *Operation) collect(location, prefix string, fields, into object) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name := prefix + key
		inner, isObject := fields[key].(object)
		switch p := o.parameter(location, name); {
		case p != nil && into[p.name] != nil:
			return fmt.Errorf("%s.%s is given twice", location, p.name)
		case p != nil:
			into[p.name] = fields[key]
		case location == openapi3.ParameterInHeader && o.document.isReserved(name):
			return fmt.Errorf("header.%s can only be set by the gateway", name)
		case !isObject || len(name) > maxNameBytes:
			return o.unknown(location + "." + name)
		default:
			if err := o.collect(location, name+".", inner, into); err != nil {
				return err
			}
		}
	}
	return nil
}

func (o *Operation) unknown(argument string) error {
	var known []string
	for _, p := range o.parameters {
		known = append(known, p.in+"."+p.name)
	}
	if o.body != nil {
		known = append(known, bodyArgument)
	}
	return fmt.Errorf("the operation has no argument %q: it takes [%s]", argument, strings.Join(known, ", "))
}

func (o *Operation) buildURL(base string, given map[string]object) (string, error) {
	root, err := url.Parse(base)
	if err != nil {
		return "", errors.New("the upstream's url is malformed")
	}
	path, err := o.expandPath(given[openapi3.ParameterInPath])
	if err != nil {
		return "", err
	}
	fixed := root.Query()
	taken := func(name string) bool {
		return fixed.Has(name) || o.route.query.Has(name) || o.parameter(openapi3.ParameterInQuery, name) != nil || name == "_method"
	}
	var pairs []pair
	for _, p := range o.parameters {
		value := given[p.in][p.name]
		if p.in != openapi3.ParameterInQuery || value == nil {
			continue
		}
		if fixed.Has(p.name) {
			if fixed.Get(p.name) == exactjson.Text(value) {
				continue
			}
			return "", fmt.Errorf("query.%s is set by the upstream's url", p.name)
		}
		more, err := p.inForm(value, taken)
		if err != nil {
			return "", fmt.Errorf("query.%s %w", p.name, err)
		}
		pairs = append(pairs, more...)
	}
	address := root.Scheme + "://" + root.Host + strings.TrimSuffix(root.EscapedPath(), "/") + path
	parts := slices.DeleteFunc([]string{root.RawQuery, o.route.query.Encode(), encodePairs(pairs)}, func(part string) bool { return part == "" })
	if len(parts) > 0 {
		address += "?" + strings.Join(parts, "&")
	}
	return address, nil
}

func (o *Operation) header(values object) (http.Header, error) {
	header := http.Header{"Accept": {"application/json, */*;q=0.8"}}
	for _, p := range o.parameters {
		if value := values[p.name]; p.in == openapi3.ParameterInHeader && value != nil {
			written, err := p.inHeader(value)
			if err != nil {
				return nil, fmt.Errorf("header.%s %w", p.name, err)
			}
			header.Set(p.name, written)
		}
	}
	return header, nil
}
