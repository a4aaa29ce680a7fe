// Command dist packs built binaries into images, and writes the chart and the install that run them.
// It needs no Docker engine or Helm, and equal inputs give equal bytes.
//
//	dist [-image TAG] [-dir DIR] [-push] ARCH...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"convoy.dev/convoy/config"
)

type release struct {
	dir, image string
	arches     []string
	push       bool
}

func main() {
	var r release
	flag.StringVar(&r.image, "image", config.DefaultImage, "the image's tag")
	flag.StringVar(&r.dir, "dir", "dist", "the folder that holds each ARCH/convoy, and gets the rest")
	flag.BoolVar(&r.push, "push", false, "push the image, and name it by its digest in the install")
	flag.Parse()
	r.arches = flag.Args()
	if err := r.write(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func (r release) write() error {
	tag, err := name.NewTag(r.image)
	if err != nil {
		return fmt.Errorf("IMG must be a name and a tag: %w", err)
	}
	if len(r.arches) == 0 {
		return errors.New("ARCH must name an architecture")
	}
	images := make([]v1.Image, len(r.arches))
	for i, arch := range r.arches {
		if images[i], err = newImage(filepath.Join(r.dir, arch, "convoy"), arch); err != nil {
			return err
		}
		// An archive that docker load, kind load and ctr import all read holds one architecture.
		archive := filepath.Join(r.dir, arch, "convoy-image.tar")
		if i == 0 {
			archive = filepath.Join(r.dir, "convoy-image.tar")
		}
		if err := tarball.WriteToFile(archive, tag, images[i]); err != nil {
			return err
		}
	}
	if !r.push {
		return writeInstall(r.dir, r.image)
	}
	digest, err := push(tag, r.arches, images)
	if err != nil {
		return fmt.Errorf("pushing %s: %w", r.image, err)
	}
	// With a digest, pushing the same tag again still rolls the pods.
	return writeInstall(r.dir, r.image+"@"+digest.String())
}
