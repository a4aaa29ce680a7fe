package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ApproveAnnotation, set to enforce on a Station, lets it be promoted under promotion: approved.
const ApproveAnnotation = "convoy.dev/approve"

// Approved reports whether the Station bears the annotation that approves its promotion.
func (s *Station) Approved() bool { return s.Annotations[ApproveAnnotation] == "enforce" }

// Guidance turns scores into bands. Anything but 0 < suggest <= enforce <= 1, with a margin from 0
// to 1, is refused with Thresholds.
type Guidance struct {
	// enforce is the score from which the model opens a playbook.
	// +kubebuilder:default=0.85
	// +optional
	Enforce float64 `json:"enforce,omitempty"`

	// suggest is the score from which a candidate is shown to the agent.
	// +kubebuilder:default=0.5
	// +optional
	Suggest float64 `json:"suggest,omitempty"`

	// margin is how close two playbooks at or above enforce must be for both to be only suggested.
	// +kubebuilder:default=0.05
	// +optional
	Margin *float64 `json:"margin,omitempty"`

	// maxMode is a ceiling on what the model may do. The mode in force is status.guidance.maxMode,
	// which stays observe until the station is Calibrated.
	// +kubebuilder:validation:Enum=observe;suggest;enforce
	// +kubebuilder:default=enforce
	// +optional
	MaxMode string `json:"maxMode,omitempty"`
}

// Calibration says what the model must prove.
type Calibration struct {
	// promotion is what the station waits for before it leaves observe. With automatic, it is the
	// Calibrated condition. With approved, it is also the annotation convoy.dev/approve: enforce.
	// With unchecked, it is nothing: the model acts unproved, which is for development.
	// +kubebuilder:validation:Enum=automatic;approved;unchecked
	// +kubebuilder:default=automatic
	// +optional
	Promotion string `json:"promotion,omitempty"`

	// precision is the share of its openings that the model must be proved to get right.
	// +kubebuilder:validation:Minimum=0.5
	// +kubebuilder:validation:Maximum=0.9999
	// +kubebuilder:default=0.9
	// +optional
	Precision float64 `json:"precision,omitempty"`

	// confidence is how sure that proof is: a model below precision passes with a chance of at most
	// 1 - confidence.
	// +kubebuilder:validation:Minimum=0.5
	// +kubebuilder:validation:Maximum=0.9999
	// +kubebuilder:default=0.95
	// +optional
	Confidence float64 `json:"confidence,omitempty"`

	// minRooms is how many rooms must have a decision that judges the model.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=100
	// +optional
	MinRooms int32 `json:"minRooms,omitempty"`

	// settleAfter is how long a room must be quiet for its conversation to count as over. A caller
	// under rooms.fallback then gets a new room, if nothing is open or pending.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="30m"
	// +optional
	SettleAfter metav1.Duration `json:"settleAfter,omitzero"`

	// retention is how long a decision is kept, with its request's text. A proof outlasts its texts.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="720h"
	// +optional
	Retention metav1.Duration `json:"retention,omitzero"`

	// control is the share of rooms that stay in observe after promotion, so that evidence keeps
	// coming for the next model. Absent, none do.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	Control float64 `json:"control,omitempty"`
}

// Ranker configures the model that scores requests.
type Ranker struct {
	// embeddings adds the vectors of a sentence-embedding server to the model's features. That
	// server is sent the text of each request.
	// +optional
	Embeddings *Embeddings `json:"embeddings,omitempty"`
}

// Embeddings is a server that speaks the wire format of OpenAI's embeddings API.
type Embeddings struct {
	// url is the whole address that is posted to, such as http://embedder:8080/v1/embeddings.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// model is the name that the server knows its model by. A change of it, or of url, replaces the
	// station's model, which must then be proved again.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Model string `json:"model"`

	// secretKeyRef holds the bearer token for the server. Absent, none is sent.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`

	// timeout is how long a request waits for its vector. Past it, the band is observe.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="1s"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`
}
