// Command dist packs built binaries into images and archives, and writes the chart and install.yaml.
// It needs neither Docker nor Helm, and its output is reproducible. Run it from the repository's root.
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
	// An image is built for each of arches, and an archive for each of platforms.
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
	flag.StringVar(&r.dir, "dir", "dist", "the folder that holds each OS/ARCH/convoy binary and receives the output")
	flag.BoolVar(&r.push, "push", false, "push the image, and refer to it by digest in install.yaml and the chart")
	platforms := flag.String("platforms", "", "the OS/ARCH pairs to build an archive for, separated by spaces")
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

// releasePath returns the path of a file that is published with a release.
func (r release) releasePath(file string) string { return filepath.Join(r.dir, "release", file) }

func (r release) write() error {
	if err := errors.Join(os.RemoveAll(r.releasePath("")), os.MkdirAll(r.releasePath(""), 0o755)); err != nil {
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

// writeImages writes the images, pushes them if asked to, and returns the image reference to install.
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
		// The only format that docker load, kind load and ctr import all read holds a single architecture.
		if err := tarball.WriteToFile(r.releasePath("convoy-image-"+arch+".tar"), tag, images[i]); err != nil {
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
