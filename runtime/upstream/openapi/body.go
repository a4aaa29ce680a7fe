package openapi

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"mime/multipart"
	"net/textproto"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"

	"convoy.dev/convoy/internal/exactjson"
)

const (
	mediaJSON      = "application/json"
	mediaForm      = "application/x-www-form-urlencoded"
	mediaMultipart = "multipart/form-data"
)

// body describes a request body, in the one media type that is used.
type body struct {
	mediaType, description string
	required               bool
	schema                 any
	// properties holds the schema's properties, and encodings says how a form sends each of them.
	properties, encodings object
}

func baseMediaType(mediaType string) string {
	mediaType, _, _ = strings.Cut(mediaType, ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

func isJSON(mediaType string) bool {
	mediaType = baseMediaType(mediaType)
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json") || mediaType == "*/*" || mediaType == "application/*"
}

// preference ranks media types. The one best suited to JSON arguments has the lowest value.
func preference(mediaType string) int {
	plain := baseMediaType(mediaType)
	return slices.Index([]bool{
		plain == mediaJSON, plain == "application/merge-patch+json", isJSON(plain), plain == mediaForm, plain == mediaMultipart, true,
	}, true)
}

func (o *Operation) readBody(entry any) error {
	written, err := o.document.resolve(entry)
	content := field(written, "content")
	if err != nil || len(content) == 0 {
		return err
	}
	mediaType := slices.MinFunc(slices.Sorted(maps.Keys(content)), func(a, b string) int { return cmp.Compare(preference(a), preference(b)) })
	media := field(content, mediaType)
	schema, _ := o.document.resolve(media["schema"]) // A schema that cannot be resolved accepts any value.
	if o.ReadOnly() && schema["additionalProperties"] == false && len(field(schema, "properties")) == 0 {
		return nil
	}
	if isJSON(mediaType) && strings.Contains(mediaType, "*") {
		mediaType = mediaJSON
	}
	o.body = &body{
		mediaType: mediaType, description: text(written, "description"), required: written["required"] == true,
		schema: media["schema"], properties: field(schema, "properties"), encodings: field(media, "encoding"),
	}
	return nil
}

// isOpaque reports whether the body is neither JSON nor a form, such as XML, and so must be passed as a string.
func (b *body) isOpaque() bool {
	return !isJSON(b.mediaType) && !slices.Contains([]string{mediaForm, mediaMultipart}, baseMediaType(b.mediaType))
}

func (o *Operation) encodeBody(value any) (content []byte, mediaType string, err error) {
	b := o.body
	fields, isObject := value.(object)
	written, isString := value.(string)
	switch {
	case isJSON(b.mediaType):
		return exactjson.Encode(value), b.mediaType, nil
	case b.isOpaque() && isString:
		return []byte(written), b.mediaType, nil
	case b.isOpaque():
		return nil, "", fmt.Errorf("body must be a string in %s", b.mediaType)
	case !isObject:
		return nil, "", errors.New("body must be an object")
	case baseMediaType(b.mediaType) == mediaMultipart:
		return o.multipart(fields)
	default:
		content, err = b.form(fields)
		return content, b.mediaType, err
	}
}

func (b *body) form(fields object) ([]byte, error) {
	var pairs []pair
	taken := func(name string) bool { return fields[name] != nil || b.properties[name] != nil }
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] == nil {
			continue
		}
		var encoding openapi3.Encoding
		if err := convert(pick(field(b.encodings, name), "contentType", "style", "explode"), &encoding); err != nil {
			return nil, fmt.Errorf("the encoding of body.%s is malformed: %w", name, err)
		}
		p := parameter{name: name, SerializationMethod: *encoding.SerializationMethod()}
		// If no style is set, a field is sent in its media type, which is JSON for an object.
		if _, isObject := fields[name].(object); encoding.Style == "" && encoding.Explode == nil && (isObject || isJSON(encoding.ContentType)) {
			p.mediaType = mediaJSON
		}
		if root, _, nested := strings.Cut(name, "["); nested && b.properties[name] == nil && taken(root) {
			return nil, fmt.Errorf("body has the key %q, which would set a part of body.%s", name, root)
		}
		more, err := p.inForm(fields[name], taken)
		if err != nil {
			return nil, fmt.Errorf("body.%s %w", name, err)
		}
		pairs = append(pairs, more...)
	}
	return []byte(encodePairs(pairs)), nil
}

func (o *Operation) multipart(fields object) ([]byte, string, error) {
	var content bytes.Buffer
	writer := multipart.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if strings.ContainsAny(name, "\r\n\"\\") {
			return nil, "", fmt.Errorf("body has the key %q, which is not a valid name for a multipart field", name)
		}
		values, isList := fields[name].([]any)
		schema, _ := o.document.resolve(o.body.properties[name])
		if isList {
			schema, _ = o.document.resolve(schema["items"])
		} else if fields[name] != nil {
			values = []any{fields[name]}
		}
		for _, value := range values {
			part, err := writer.CreatePart(partHeader(name, value, schema))
			if err == nil {
				_, err = part.Write([]byte(exactjson.Text(value)))
			}
			if content.Len() > maxRequestBytes {
				err = fmt.Errorf("body %w", errTooLarge)
			}
			if err != nil {
				return nil, "", err
			}
		}
	}
	err := writer.Close()
	return content.Bytes(), writer.FormDataContentType(), err
}

func partHeader(name string, value any, schema object) textproto.MIMEHeader {
	header := textproto.MIMEHeader{"Content-Disposition": {`form-data; name="` + name + `"`}}
	switch value.(type) {
	case object, []any:
		header.Set("Content-Type", mediaJSON)
	default:
		if schema["format"] == "binary" || schema["contentMediaType"] != nil {
			header.Set("Content-Disposition", multipart.FileContentDisposition(name, name))
			header.Set("Content-Type", "application/octet-stream")
		}
	}
	return header
}
