// Package bundle carries a station from the controller to its gateway: the specs and the mode in
// force, compressed into one ConfigMap.
package bundle

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
	"convoy.dev/convoy/runtime/guidance/calibration"
)

// Key is the bundle's entry in the ConfigMap's binaryData.
const Key = "bundle.json.gz"

const (
	version = 1
	// maxPacked leaves room, under the ConfigMap's 1 MiB, for what is withdrawn from a full bundle.
	maxPacked = 900 << 10
	// maxUnpacked bounds what a reader inflates. Fits admits half of it, for the same reason.
	maxUnpacked = 64 << 20
)

// Bundle is what a gateway serves.
type Bundle struct {
	Version   int                 `json:"version"`
	Mode      calibration.Mode    `json:"mode"`
	Station   v1alpha1.Station    `json:"station"`
	Skills    []v1alpha1.Skill    `json:"skills"`
	Playbooks []v1alpha1.Playbook `json:"playbooks"`
	// PendingAuth is set while the station does not compile and has another auth than this bundle's.
	// Only callers that both admit get in.
	PendingAuth *v1alpha1.Auth `json:"pendingAuth,omitempty"`
}

// ConfigMapName names the ConfigMap that holds a station's bundle.
func ConfigMapName(station string) string { return station + "-bundle" }

// New bundles a station in observe. Of each object it keeps the spec, and what tells one generation
// from another.
func New(in compiler.Input) *Bundle {
	b := &Bundle{
		Version: version,
		Mode:    calibration.Observe,
		Station: v1alpha1.Station{ObjectMeta: identity(in.Station), Spec: in.Station.Spec},
	}
	for _, skill := range in.Skills {
		b.Skills = append(b.Skills, v1alpha1.Skill{ObjectMeta: identity(&skill), Spec: skill.Spec})
	}
	for _, playbook := range in.Playbooks {
		b.Playbooks = append(b.Playbooks, v1alpha1.Playbook{ObjectMeta: identity(&playbook), Spec: playbook.Spec})
	}
	slices.SortFunc(b.Skills, func(x, y v1alpha1.Skill) int { return strings.Compare(x.Name, y.Name) })
	slices.SortFunc(b.Playbooks, func(x, y v1alpha1.Playbook) int { return strings.Compare(x.Name, y.Name) })
	return b
}

func identity(o metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.GetNamespace(), Name: o.GetName(), UID: o.GetUID(), Generation: o.GetGeneration()}
}

// Input gives the bundle's objects to the compiler.
func (b *Bundle) Input() compiler.Input {
	return compiler.Input{Station: &b.Station, Skills: b.Skills, Playbooks: b.Playbooks}
}

// Revision names the bundle's objects. It leaves the mode out: a promotion changes no rule, and
// must not void the evidence that earned it.
func (b *Bundle) Revision() string {
	objects := *b
	objects.Mode = ""
	sum := sha256.Sum256(objects.marshal())
	return hex.EncodeToString(sum[:8])
}

// Fits returns an error that names the limit, if the bundle is past one.
func (b *Bundle) Fits() error {
	text := b.marshal()
	if len(text) > maxUnpacked/2 {
		return fmt.Errorf("the station's specs take %d MiB, and the limit is %d MiB: split the station",
			len(text)>>20, maxUnpacked>>21)
	}
	if len(text) <= maxPacked {
		return nil
	}
	if size := len(compress(text)); size > maxPacked {
		return fmt.Errorf("the station's compressed bundle takes %d KiB, and the limit is %d KiB: "+
			"shorten its examples and schemas, or split the station", size>>10, maxPacked>>10)
	}
	return nil
}

// Encode gives the bytes to store under Key. Equal bundles give equal bytes.
func (b *Bundle) Encode() []byte { return compress(b.marshal()) }

// Decode reads what Encode wrote.
func Decode(packed []byte) (*Bundle, error) {
	inflated, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	// Only a read to the end checks the checksum.
	text, err := io.ReadAll(io.LimitReader(inflated, maxUnpacked))
	if err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	// A field that this build lacks may be a rule that it would not uphold.
	decoder.DisallowUnknownFields()
	var b Bundle
	if err := decoder.Decode(&b); err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	if b.Version != version {
		return nil, fmt.Errorf("the bundle has version %d, and this build reads version %d", b.Version, version)
	}
	return &b, nil
}

func (b *Bundle) marshal() []byte {
	text, err := json.Marshal(b)
	if err != nil {
		panic(err) // Every part of a bundle was decoded from JSON.
	}
	return text
}

func compress(text []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text) // A buffer takes every write.
	_ = writer.Close()
	return packed.Bytes()
}
