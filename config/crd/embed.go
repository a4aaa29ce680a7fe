// Package crd embeds the CustomResourceDefinitions, so that files can be validated without a cluster.
package crd

import "embed"

// Bases holds one generated definition for each kind, under bases/.
//
//go:embed bases/*.yaml
var Bases embed.FS
