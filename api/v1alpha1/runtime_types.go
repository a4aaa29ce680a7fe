package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Each quantity has a pattern of its own. Kubernetes' admits 1e-999999999, on which its parser works
// for hours, so one Station could hang the webhook and the informer.

// Storage says where a station keeps its state. Writing both fields is refused with Invalid. A
// change from one to the other moves no data.
type Storage struct {
	// volume keeps it in SQLite, on a volume claim that outlives the Station.
	// +optional
	Volume *Volume `json:"volume,omitempty"`

	// postgres keeps it in PostgreSQL, which several replicas can share.
	// +optional
	Postgres *Postgres `json:"postgres,omitempty"`
}

// Postgres is a database of yours. The gateway makes and migrates its own tables there.
type Postgres struct {
	// secretKeyRef holds the connection string, such as postgres://user:password@host/database. It
	// is read again for each new connection.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// Volume is the claim that holds a station's SQLite database.
type Volume struct {
	// size is the claim's size. Absent, it is 1Gi. It can grow where the storage class allows.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// storageClassName is the claim's class, read when the claim is made. Absent, it is the
	// cluster's default.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Runtime places and sizes the gateway's pods. The image is the operator's own.
type Runtime struct {
	// replicas is how many gateways run. Absent, it is 1. More are refused with Invalid, unless
	// storage is postgres.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// resources are the gateway container's requests and limits. With none, it requests 50m of CPU.
	// Unless a memory request or limit is given, it requests 512Mi, which covers the largest training.
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// nodeSelector is the pods' node selector.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// tolerations are the pods' tolerations.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	// requests are what the scheduler sets aside for each gateway.
	// +optional
	Requests Amounts `json:"requests,omitzero"`

	// limits are the most that each gateway may use.
	// +optional
	Limits Amounts `json:"limits,omitzero"`
}

// Amounts are the resources that a gateway uses.
type Amounts struct {
	// cpu is in cores, such as 500m.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// memory is in bytes, such as 256Mi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`

	// ephemeral-storage is in bytes, such as 1Gi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	EphemeralStorage *resource.Quantity `json:"ephemeral-storage,omitempty"`
}
