// Package trust reads the private certificate authorities that a station names.
package trust

import (
	"crypto/x509"
	"errors"
	"strings"
)

// PEM returns text in the form that PEM parsers read. Windows editors put a byte order mark before the first block,
// which would hide it.
func PEM(text string) []byte { return []byte(strings.ReplaceAll(text, "\ufeff", "")) }

// Roots returns the public authorities together with those in a PEM text. The public ones stay, because a token URL,
// a document or a set of keys may be on a public server.
func Roots(authorities string) (*x509.CertPool, error) {
	roots, _ := x509.SystemCertPool()
	if roots == nil { // The machine has none.
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(PEM(authorities)) {
		return roots, errors.New("it has no certificate in PEM format, which starts with -----BEGIN CERTIFICATE-----")
	}
	return roots, nil
}
