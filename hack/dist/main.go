// Command dist packs a built binary into an image archive, and renders the install that runs it.
// It needs no Docker engine, registry or kustomize, and equal inputs give equal bytes.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
)

func main() {
	image := flag.String("image", defaultImage, "the image's tag")
	arch := flag.String("arch", "amd64", "the architecture of the binary")
	dir := flag.String("dir", "dist", "the folder that holds the binary, and gets the image and the install")
	flag.Parse()
	if err := errors.Join(
		writeImage(filepath.Join(*dir, "convoy-image.tar"), filepath.Join(*dir, "convoy"), *image, *arch),
		writeInstall(filepath.Join(*dir, "install.yaml"), "config/default", *image),
	); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}
