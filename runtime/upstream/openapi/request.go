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
	places      = []string{openapi3.ParameterInPath, openapi3.ParameterInQuery, openapi3.ParameterInHeader}
	errTooLarge = errors.New("unfolds past the limit of 4 MiB, or of 1 KiB for a field's name")
)

// Request makes the request for some arguments, under a base URL. Its errors name no address.
func (o *Operation) Request(ctx context.Context, base string, arguments []byte) (*http.Request, error) {
	if o.Fault != nil {
		return nil, o.Fault
	}
	var args object
	if err := exactjson.DecodeInto(arguments, &args); err != nil {
		return nil, errors.New("its arguments are not a JSON object")
	}
	given, err := o.sort(args)
	if err != nil {
		return nil, err
	}
	address, err := o.address(base, given)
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
			value = object{} // Each of its fields was optional, and was left out.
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

// sort gives the value of each parameter by place and name, and refuses an argument that is none.
func (o *Operation) sort(args object) (map[string]object, error) {
	given := map[string]object{}
	for _, place := range slices.Sorted(maps.Keys(args)) {
		fields, isObject := args[place].(object)
		switch {
		case args[place] == nil || place == bodyArgument && o.body != nil:
		case !isObject || !slices.Contains(places, place):
			return nil, o.unknown(place)
		default:
			given[place] = object{}
			if err := o.gather(place, "", fields, given[place]); err != nil {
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

// gather also finds a parameter named page.size, which a dotted key has made an object.
func (o *Operation) gather(place, prefix string, fields, into object) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name := prefix + key
		inner, isObject := fields[key].(object)
		switch p := o.parameter(place, name); {
		case p != nil && into[p.name] != nil:
			return fmt.Errorf("%s.%s is given twice", place, p.name)
		case p != nil:
			into[p.name] = fields[key]
		case place == openapi3.ParameterInHeader && o.document.reserves(name):
			return fmt.Errorf("header.%s is the gateway's to set", name)
		case !isObject || len(name) > maxNameBytes:
			return o.unknown(place + "." + name)
		default:
			if err := o.gather(place, name+".", inner, into); err != nil {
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

func (o *Operation) address(base string, given map[string]object) (string, error) {
	root, err := url.Parse(base)
	if err != nil {
		return "", errors.New("the upstream's url is malformed")
	}
	path, err := o.fill(given[openapi3.ParameterInPath])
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
