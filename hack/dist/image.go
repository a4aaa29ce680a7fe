package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// writeImage writes an archive that docker load, kind load and ctr import all read. The image
// holds the binary alone, which carries its own time zones and root certificates.
func writeImage(archive, binary, image, arch string) error {
	tag, err := name.NewTag(image)
	if err != nil {
		return fmt.Errorf("IMG must be a name and a tag: %w", err)
	}
	layer, err := layerOf(binary)
	if err != nil {
		return err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/convoy"}, Env: []string{"PATH=/"}, User: "65532:65532"},
	})
	if err != nil {
		return err
	}
	whole, err := mutate.AppendLayers(base, layer)
	if err != nil {
		return err
	}
	return tarball.WriteToFile(archive, tag, whole)
}

func layerOf(binary string) (v1.Layer, error) {
	program, err := os.ReadFile(binary)
	if err != nil {
		return nil, err
	}
	var files bytes.Buffer
	writer := tar.NewWriter(&files)
	if err := writer.WriteHeader(&tar.Header{Name: "convoy", Mode: 0o755, Size: int64(len(program))}); err != nil {
		return nil, err
	}
	_, err = writer.Write(program)
	if err := errors.Join(err, writer.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
}
