// Package redaction plants secrets in the redacted fields of random conversations with a real gateway, and looks for
// them in everything that the gateway shows.
package redaction
