package main

import (
	"archive/tar"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/config"
)

const image = "registry.example.com/team/convoy:v1"

// newRelease returns a release with a fake binary for each architecture, which contains that
// architecture's name.
func newRelease(t *testing.T, image string) release {
	r := release{dir: t.TempDir(), image: image, version: "v1.2.3", arches: []string{"arm64", "amd64"}, checkout: checkout()}
	for _, arch := range r.arches {
		NewWithT(t).Expect(writeFile(filepath.Join(r.dir, "linux", arch, "convoy"), []byte(arch))).To(Succeed())
	}
	return r
}

func TestPushGivesEachArchitectureItsBinaryAndPinsTheInstall(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	g, r := NewWithT(t), newRelease(t, server.Listener.Addr().String()+"/team/convoy:v1")
	r.push = true
	g.Expect(r.write()).To(Succeed())

	tag, err := name.NewTag(r.image)
	g.Expect(err).NotTo(HaveOccurred())
	for _, arch := range r.arches {
		pulled, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		g.Expect(err).NotTo(HaveOccurred())
		files := tar.NewReader(mutate.Extract(pulled))
		g.Expect(files.Next()).To(HaveField("Name", "convoy"))
		g.Expect(io.ReadAll(files)).To(BeEquivalentTo(arch))
	}
	pushed, err := remote.Head(tag)
	g.Expect(err).NotTo(HaveOccurred())
	for _, file := range []string{"install.yaml", "chart/values.yaml"} {
		g.Expect(os.ReadFile(filepath.Join(r.dir, file))).To(ContainSubstring("image: %s@%s\n", r.image, pushed.Digest))
	}
}

func TestImageRunsTheBinaryAsNonRootAndIsReproducible(t *testing.T) {
	g, one, other := NewWithT(t), newRelease(t, image), newRelease(t, image)
	g.Expect(one.write()).To(Succeed())
	g.Expect(other.write()).To(Succeed())
	first := filepath.Join(one.dir, "convoy-image.tar")
	archive, err := os.ReadFile(first)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(filepath.Join(other.dir, "convoy-image.tar"))).To(Equal(archive))

	loaded, err := tarball.ImageFromPath(first, new(name.MustParseReference(image).(name.Tag)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded.ConfigFile()).To(And(
		HaveField("Architecture", "arm64"), HaveField("Config.User", "65532:65532"), HaveField("Config.Entrypoint", []string{"/convoy"})))
	files := tar.NewReader(mutate.Extract(loaded))
	g.Expect(files.Next()).To(And(HaveField("Name", "convoy"), HaveField("Mode", int64(0o755))))
	g.Expect(io.ReadAll(files)).To(BeEquivalentTo("arm64"))

	g.Expect(newRelease(t, "not a tag").write()).To(MatchError(ContainSubstring("IMG must be")))
}

func TestInstallNamesTheImageAndFitsClientSideApply(t *testing.T) {
	g, r := NewWithT(t), newRelease(t, image)
	g.Expect(r.write()).To(Succeed())
	text, err := os.ReadFile(filepath.Join(r.dir, "install.yaml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(text)).To(And(ContainSubstring("image: "+image+"\n"), Not(ContainSubstring(config.DefaultImage))))

	documents := strings.Split(string(text), "\n---\n")
	g.Expect(documents[0]).To(ContainSubstring("kind: Namespace"))
	for _, document := range documents {
		annotation, err := yaml.YAMLToJSON([]byte(document))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(len(annotation)).To(BeNumerically("<", 256<<10))
	}
}
