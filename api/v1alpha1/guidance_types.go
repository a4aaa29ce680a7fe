package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ApproveAnnotation approves the promotion of a Station when it is set to "enforce". It is required
// when spec.calibration.promotion is approved.
const ApproveAnnotation = "convoy.dev/approve"

// Approved reports whether the Station has the annotation that approves its promotion.
func (s *Station) Approved() bool { return s.Annotations[ApproveAnnotation] == "enforce" }

// Guidance maps the model's scores to bands: observe, suggest and enforce. The values must satisfy
// 0 < suggest <= enforce <= 1 and 0 <= margin <= 1, or the Station is refused with Thresholds.
type Guidance struct {
	// enforce is the lowest score at which the model opens a playbook or picks a method. A value below
	// suggest or above 1 is refused with Thresholds. Defaults to 0.85.
	// +kubebuilder:default=0.85
	// +optional
	Enforce float64 `json:"enforce,omitempty"`

	// suggest is the lowest score at which a candidate is shown to the agent. It must be above 0
	// and at most enforce, or it is refused with Thresholds. Defaults to 0.5.
	// +kubebuilder:default=0.5
	// +optional
	Suggest float64 `json:"suggest,omitempty"`

	// margin handles ties. If two playbooks or two methods both score at least enforce, and their scores
	// are within margin of each other, both are only suggested. A value outside 0 to 1 is refused with
	// Thresholds. Defaults to 0.05.
	// +kubebuilder:default=0.05
	// +optional
	Margin *float64 `json:"margin,omitempty"`

	// maxMode is the most that the model may do: only record its decisions (observe), show
	// candidates to the agent (suggest), or open playbooks and pick methods (enforce). The current mode is in
	// status.guidance.maxMode, which stays observe until the station is Calibrated. Each task under
	// choose: clm has its own in status.guidance.choices. Defaults to enforce.
	// +kubebuilder:validation:Enum=observe;suggest;enforce
	// +kubebuilder:default=enforce
	// +optional
	MaxMode string `json:"maxMode,omitempty"`
}

// Calibration says what the model must prove before it may act. It applies separately to opening
// playbooks, and to each task under choose: clm.
type Calibration struct {
	// promotion says what the station needs before it leaves observe mode. With automatic, it needs
	// the Calibrated condition. With approved, it also needs the annotation convoy.dev/approve:
	// enforce. With unchecked, it needs nothing and the model acts without proof, which is meant
	// for development. Defaults to automatic.
	// +kubebuilder:validation:Enum=automatic;approved;unchecked
	// +kubebuilder:default=automatic
	// +optional
	Promotion string `json:"promotion,omitempty"`

	// precision is the target that the model must be proved to reach: of the playbooks that it
	// would open, or of the methods that it would pick, the fraction that are right. Defaults to 0.9.
	// +kubebuilder:validation:Minimum=0.5
	// +kubebuilder:validation:Maximum=0.9999
	// +kubebuilder:default=0.9
	// +optional
	Precision float64 `json:"precision,omitempty"`

	// confidence is the confidence level of the proof. A model whose true precision is below the
	// target passes with a probability of at most 1 - confidence. Defaults to 0.95.
	// +kubebuilder:validation:Minimum=0.5
	// +kubebuilder:validation:Maximum=0.9999
	// +kubebuilder:default=0.95
	// +optional
	Confidence float64 `json:"confidence,omitempty"`

	// minRooms is how many rooms must have a held-out decision, which is a decision that is used to
	// evaluate the model and not to train it. Defaults to 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:default=100
	// +optional
	MinRooms int32 `json:"minRooms,omitempty"`

	// settleAfter is how long a room must be idle before its conversation counts as finished. A
	// caller that relies on rooms.fallback then gets a new room, unless something is still open or
	// pending. Defaults to 30m.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="30m"
	// +optional
	SettleAfter metav1.Duration `json:"settleAfter,omitzero"`

	// retention is how long a decision of the model is kept, together with the text of its request.
	// A proof stays valid after its texts are deleted. Defaults to 720h (30 days).
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="720h"
	// +optional
	Retention metav1.Duration `json:"retention,omitzero"`

	// control is the fraction of rooms that stay in observe mode after promotion. This control
	// group keeps producing evidence for the next model. Defaults to 0.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1
	// +optional
	Control float64 `json:"control,omitempty"`
}

// Ranker configures the model that scores requests.
type Ranker struct {
	// embeddings adds the vectors of a sentence embedding server to the model's features. The
	// gateway sends the text of each request to that server. By default, no such server is used.
	// +optional
	Embeddings *Embeddings `json:"embeddings,omitempty"`
}

// Embeddings is a server that implements the wire format of OpenAI's embeddings API.
type Embeddings struct {
	// url is the full URL that requests are posted to, such as http://embedder:8080/v1/embeddings.
	// A URL that is not http or https, or that contains credentials, is refused with Invalid.
	// +kubebuilder:validation:MaxLength=2048
	URL string `json:"url"`

	// model is the name of the embedding model on that server. Changing model or url replaces the
	// station's model, which must then be proved again.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Model string `json:"model"`

	// secretKeyRef selects the Secret key that holds the server's bearer token. By default, no
	// token is sent.
	// +optional
	SecretKeyRef *SecretKeyRef `json:"secretKeyRef,omitempty"`

	// timeout is how long a request waits for its vector. After a timeout, the request gets the
	// observe band. Defaults to 1s.
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]{1,9})?(ms|s|m|h)){1,4}$`
	// +kubebuilder:default="1s"
	// +optional
	Timeout metav1.Duration `json:"timeout,omitzero"`
}
