// Package version reports the version of this build of Convoy.
package version

import "runtime/debug"

// String returns the version that Go recorded in the binary: a tag, or a pseudo-version that ends with the commit.
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
