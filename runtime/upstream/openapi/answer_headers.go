package openapi

import (
	"regexp"
	"slices"
	"strings"
)

var (
	credentialHeader = regexp.MustCompile(`cookie|auth($|[^o]|oriz)|secret|passw|credential|session|jwt|bearer|[cx]srf|signature|(api|access|private|subscription)-?key|(access|refresh|security)-?token`)
	// A token or a key is taken for a credential, unless its name says that it is a position in a list.
	tokenHeader  = regexp.MustCompile(`token($|[^s])|key`)
	pagingHeader = regexp.MustCompile(`next|prev|pag(e|ing|ination)|cursor|continu|sync|scroll|resum`)
)

// answerHeaders lists in lower case the headers that any of an operation's responses declares, apart from credentials.
func (d *Document) answerHeaders(operation object) (names []string) {
	for _, entry := range field(operation, "responses") {
		response, _ := d.resolve(entry) // A response that cannot be resolved declares nothing.
		for name, header := range field(response, "headers") {
			// OpenAPI says to ignore a declaration of Content-Type.
			if name = strings.ToLower(name); name != "content-type" && !d.isCredential(name, header) {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (d *Document) isCredential(name string, header any) bool {
	for _, entry := range field(field(d.root, "components"), "securitySchemes") {
		if scheme, _ := d.resolve(entry); strings.EqualFold(text(scheme, "name"), name) {
			return true
		}
	}
	declared, _ := d.resolve(header)
	schema, _ := d.resolve(declared["schema"])
	name = strings.ReplaceAll(name, "_", "-")
	return schema["format"] == "password" || credentialHeader.MatchString(name) || tokenHeader.MatchString(name) && !pagingHeader.MatchString(name)
}
