// Package bundle defines how the controller passes a station to its gateway: the specs and the
// current modes, compressed into one ConfigMap.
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

// Key is the key of the bundle in the ConfigMap's binaryData.
const Key = "bundle.json.gz"

const (
	version = 1
	// maxCompressed is below a ConfigMap's limit of 1 MiB, because a full bundle still grows when
	// the controller marks skills as withdrawn, or adds PendingAuth or ChoiceModes.
	maxCompressed = 900 << 10
	// maxUncompressed limits how much Decode decompresses. Fits allows half of it, for the same reason.
	maxUncompressed = 64 << 20
)

// Bundle is what a gateway serves.
type Bundle struct {
	Version   int                 `json:"version"`
	Mode      calibration.Mode    `json:"mode"`
	Station   v1alpha1.Station    `json:"station"`
	Skills    []v1alpha1.Skill    `json:"skills"`
	Playbooks []v1alpha1.Playbook `json:"playbooks"`
	// PendingAuth is the Station's current auth. It is set only while the station does not compile
	// and that auth differs from the one in this bundle. A caller must then be accepted by both.
	PendingAuth *v1alpha1.Auth `json:"pendingAuth,omitempty"`
	// ChoiceModes holds the mode of each task under choose: clm, as playbook/task, unless that mode is observe.
	ChoiceModes map[string]calibration.Mode `json:"choiceModes,omitempty"`
}

// ConfigMapName returns the name of the ConfigMap that holds a station's bundle.
func ConfigMapName(station string) string { return station + "-bundle" }

// New returns a bundle of the station in observe mode. It keeps each object's spec, and only the
// metadata that identifies the object and its generation.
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

// Input returns the bundle's objects as input for the compiler.
func (b *Bundle) Input() compiler.Input {
	return compiler.Input{Station: &b.Station, Skills: b.Skills, Playbooks: b.Playbooks, InCluster: true}
}

// Revision returns a hash of the bundle's objects. The hash excludes the modes, because a promotion
// changes no rule and must not invalidate the evidence that led to it.
func (b *Bundle) Revision() string {
	objects := *b
	objects.Mode, objects.ChoiceModes = "", nil
	sum := sha256.Sum256(objects.marshal())
	return hex.EncodeToString(sum[:8])
}

// Fits returns an error that states the limit if the bundle is too large.
func (b *Bundle) Fits() error {
	text := b.marshal()
	if len(text) > maxUncompressed/2 {
		return fmt.Errorf("the station's specs take %d MiB, and the limit is %d MiB: split the station",
			len(text)>>20, maxUncompressed>>21)
	}
	if len(text) <= maxCompressed {
		return nil
	}
	if size := len(compress(text)); size > maxCompressed {
		return fmt.Errorf("the station's compressed bundle takes %d KiB, and the limit is %d KiB: "+
			"shorten its examples and schemas, or split the station", size>>10, maxCompressed>>10)
	}
	return nil
}

// SizeRefusals returns the error from Fits as a refusal of the named object, or nil if the bundle fits.
func (b *Bundle) SizeRefusals(kind, name string) []compiler.Finding {
	if err := b.Fits(); err != nil {
		return []compiler.Finding{{Code: compiler.Invalid, Kind: kind, Name: name, Path: "spec", Message: err.Error(), Scope: compiler.ScopeStation}}
	}
	return nil
}

// Encode returns the bytes to store under Key. Equal bundles have equal encodings.
func (b *Bundle) Encode() []byte { return compress(b.marshal()) }

// Decode parses the output of Encode.
func Decode(compressed []byte) (*Bundle, error) {
	reader, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	// gzip verifies the checksum only when the stream is read to the end.
	text, err := io.ReadAll(io.LimitReader(reader, maxUncompressed))
	if err != nil {
		return nil, fmt.Errorf("reading the bundle: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	// An unknown field may be a rule that this build would fail to enforce.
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
		panic(err) // Unreachable: every part of a bundle was decoded from JSON.
	}
	return text
}

func compress(text []byte) []byte {
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, _ = writer.Write(text) // Writing to a bytes.Buffer cannot fail.
	_ = writer.Close()
	return compressed.Bytes()
}
