// Package samples embeds the sample stations, one in each folder.
package samples

import "embed"

// Files holds each sample's manifests, under the sample's name.
//
//go:embed */*.yaml
var Files embed.FS
