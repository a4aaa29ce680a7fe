package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Each quantity in this file overrides the standard Kubernetes pattern. That pattern allows
// 1e-999999999, which takes hours to parse, so one Station could hang the webhook and the informer.

// Storage says where a station keeps its state. Setting both fields is refused with Invalid.
// Switching from one to the other does not move any data.
type Storage struct {
	// volume keeps the state in SQLite, on a PersistentVolumeClaim that is kept when the Station is deleted.
	// +optional
	Volume *Volume `json:"volume,omitempty"`

	// postgres keeps the state in a PostgreSQL database that you provide, which several replicas
	// can share. The gateway creates and migrates its own tables there.
	// +optional
	Postgres *Postgres `json:"postgres,omitempty"`
}

// Postgres is a PostgreSQL database that you provide. The gateway creates and migrates its own tables there.
type Postgres struct {
	// secretKeyRef selects the Secret key that holds the connection string, such as
	// postgres://user:password@host/database. The gateway reads it again for each new connection.
	SecretKeyRef SecretKeyRef `json:"secretKeyRef"`
}

// Volume configures the PersistentVolumeClaim that holds a station's SQLite database.
type Volume struct {
	// size is the size of the claim. You can increase it later if the storage class allows
	// expansion. Zero is refused with Invalid. Defaults to 1Gi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	Size *resource.Quantity `json:"size,omitempty"`

	// storageClassName is the storage class of the claim. It is used only when the claim is
	// created. Defaults to the cluster's default storage class.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	StorageClassName *string `json:"storageClassName,omitempty"`
}

// Runtime configures the scheduling and the resources of the gateway's pods. They always run the
// operator's image.
type Runtime struct {
	// replicas is the number of gateway pods. More than 1 is refused with Invalid unless
	// storage.postgres is set. Defaults to 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	// +optional
	Replicas int32 `json:"replicas,omitempty"`

	// resources sets the requests and limits of the gateway container. If none is set, the
	// container requests 50m of CPU. If no memory request or limit is set, it requests 512Mi, which
	// is enough for the largest training run.
	// +optional
	Resources Resources `json:"resources,omitzero"`

	// nodeSelector is the node selector of the gateway's pods.
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// tolerations are the tolerations of the gateway's pods.
	// +kubebuilder:validation:MaxItems=32
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
}

// Resources are a container's requests and limits.
type Resources struct {
	// requests are the resources that the scheduler reserves for each gateway.
	// +optional
	Requests Amounts `json:"requests,omitzero"`

	// limits are the most resources that each gateway may use.
	// +optional
	Limits Amounts `json:"limits,omitzero"`
}

// Amounts holds a quantity of each resource that a gateway uses.
type Amounts struct {
	// cpu is a number of cores, such as 500m.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	CPU *resource.Quantity `json:"cpu,omitempty"`

	// memory is a number of bytes, such as 256Mi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`

	// ephemeral-storage is a number of bytes, such as 1Gi.
	// +kubebuilder:validation:XIntOrString
	// +kubebuilder:validation:Pattern=`^[-+]?[.0-9]{1,24}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$`
	// +optional
	EphemeralStorage *resource.Quantity `json:"ephemeral-storage,omitempty"`
}
