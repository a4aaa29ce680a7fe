package main

import (
	"archive/tar"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

const image = "registry.example.com/team/convoy:v1"

func TestImageRunsTheBinaryAsNonRootAndIsReproducible(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	binary, first, second := filepath.Join(dir, "convoy"), filepath.Join(dir, "1.tar"), filepath.Join(dir, "2.tar")
	g.Expect(os.WriteFile(binary, []byte("program"), 0o600)).To(Succeed())
	g.Expect(writeImage(first, binary, image, "arm64")).To(Succeed())
	g.Expect(writeImage(second, binary, image, "arm64")).To(Succeed())
	archive, err := os.ReadFile(first)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(os.ReadFile(second)).To(Equal(archive))

	loaded, err := tarball.ImageFromPath(first, new(name.MustParseReference(image).(name.Tag)))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(loaded.ConfigFile()).To(And(
		HaveField("Architecture", "arm64"), HaveField("Config.User", "65532:65532"), HaveField("Config.Entrypoint", []string{"/convoy"})))
	files := tar.NewReader(mutate.Extract(loaded))
	g.Expect(files.Next()).To(And(HaveField("Name", "convoy"), HaveField("Mode", int64(0o755))))
	g.Expect(io.ReadAll(files)).To(BeEquivalentTo("program"))

	g.Expect(writeImage(first, binary, "not a tag", "arm64")).To(MatchError(ContainSubstring("IMG must be")))
}

func TestInstallNamesTheImageAndFitsClientSideApply(t *testing.T) {
	g, file := NewWithT(t), filepath.Join(t.TempDir(), "install.yaml")
	g.Expect(writeInstall(file, "../../config/default", image)).To(Succeed())
	text, err := os.ReadFile(file)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(text)).To(And(ContainSubstring("image: "+image+"\n"), Not(ContainSubstring(defaultImage))))

	documents := strings.Split(string(text), "\n---\n")
	g.Expect(documents[0]).To(ContainSubstring("kind: Namespace"))
	for _, document := range documents {
		annotation, err := yaml.YAMLToJSON([]byte(document))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(len(annotation)).To(BeNumerically("<", 256<<10))
	}
}
