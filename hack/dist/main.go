// Command dist packs built binaries into images and archives, and writes the chart and the install.
// It needs no Docker engine or Helm, and equal inputs give equal bytes. Run it from the checkout's root.
//
//	dist [-image TAG] [-dir DIR] [-platforms 'OS/ARCH ...'] [-push] ARCH...
package main

import (
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"convoy.dev/convoy/config"
)

type release struct {
	dir, image, version string
	// arches get an image, and platforms an archive.
	arches, platforms []string
	checkout          fs.FS
	push              bool
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func run() error {
	r := release{checkout: os.DirFS(".")}
	flag.StringVar(&r.image, "image", config.DefaultImage, "the image's tag")
	flag.StringVar(&r.dir, "dir", "dist", "the folder that holds each OS/ARCH/convoy, and gets the rest")
	flag.BoolVar(&r.push, "push", false, "push the image, and name it by its digest in the install")
	platforms := flag.String("platforms", "", "each OS/ARCH that gets an archive")
	flag.Parse()
	if r.arches, r.platforms = flag.Args(), strings.Fields(*platforms); len(r.arches) == 0 {
		return errors.New("ARCH must name an architecture")
	}
	build, err := buildinfo.ReadFile(filepath.Join(r.dir, "linux", r.arches[0], "convoy"))
	if err != nil {
		return err
	}
	r.version = build.Main.Version
	return r.write()
}

// published is the path of a file that a release hands out.
func (r release) published(file string) string { return filepath.Join(r.dir, "release", file) }

func (r release) write() error {
	if err := errors.Join(os.RemoveAll(r.published("")), os.MkdirAll(r.published(""), 0o755)); err != nil {
		return err
	}
	image, err := r.writeImages()
	if err != nil {
		return err
	}
	if err := errors.Join(r.writeInstall(image), r.writeArchives()); err != nil {
		return err
	}
	return r.writeChecksums()
}

// writeImages returns the name by which the install must run them.
func (r release) writeImages() (string, error) {
	tag, err := name.NewTag(r.image)
	if err != nil {
		return "", fmt.Errorf("IMG must be a name and a tag: %w", err)
	}
	images := make([]v1.Image, len(r.arches))
	for i, arch := range r.arches {
		if images[i], err = newImage(filepath.Join(r.dir, "linux", arch, "convoy"), arch); err != nil {
			return "", err
		}
		// An archive that docker load, kind load and ctr import all read holds one architecture.
		if err := tarball.WriteToFile(r.published("convoy-image-"+arch+".tar"), tag, images[i]); err != nil {
			return "", err
		}
	}
	if err := tarball.WriteToFile(filepath.Join(r.dir, "convoy-image.tar"), tag, images[0]); err != nil || !r.push {
		return r.image, err
	}
	digest, err := push(tag, r.arches, images)
	if err != nil {
		return "", fmt.Errorf("pushing %s: %w", r.image, err)
	}
	// With a digest, pushing the same tag again still rolls the pods.
	return r.image + "@" + digest.String(), nil
}
