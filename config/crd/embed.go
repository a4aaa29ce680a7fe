// Package crd holds the CustomResourceDefinitions, so that files can be checked with no cluster.
package crd

import "embed"

// Bases holds one generated definition for each kind, under bases/.
//
//go:embed bases/*.yaml
var Bases embed.FS
