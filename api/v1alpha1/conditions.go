package v1alpha1

// ConditionAccepted is True if the compiler has no refusal for the object. When it is False, its
// reason is the code of the first refusal, and its message lists all the refusals.
const (
	ConditionAccepted = "Accepted"

	// ReasonCompiled is used with True. The message lists the object's warnings.
	ReasonCompiled = "Compiled"
)

// ConditionReady is True if this generation of the object is being served, even in observe mode.
// When it is False, its reason is one of those below, or is copied from Accepted or RuntimeAvailable.
const (
	ConditionReady = "Ready"

	// ReasonServing is used with True.
	ReasonServing = "Serving"
	// ReasonServingLastGood is used with True on a Station when one of its Skills or Playbooks is refused.
	ReasonServingLastGood = "ServingLastGood"
	// ReasonSuspended is used with True on a Skill that spec.suspend has withdrawn from service.
	ReasonSuspended = "Suspended"
	// ReasonHeldBack is used with False when another object of the station is refused.
	ReasonHeldBack = "HeldBack"
	// ReasonLoading is used with False while a replica still has to load the bundle or be replaced.
	ReasonLoading = "Loading"
)

// ConditionRuntimeAvailable is True on a Station whose gateway is running and answers the operator.
const (
	ConditionRuntimeAvailable = "RuntimeAvailable"

	// ReasonAvailable is used with True.
	ReasonAvailable = "Available"
	// ReasonNoBundle is used with False when no pod runs because the station has never compiled.
	ReasonNoBundle = "NoBundle"
	// ReasonNameTaken is used with False when an object that the station needs already exists and does not
	// belong to the station.
	ReasonNameTaken = "NameTaken"
	// ReasonApplyFailed is used with False when the API server rejected one of the station's objects.
	ReasonApplyFailed = "ApplyFailed"
	// ReasonPodNotReady is used with False when no gateway pod is ready.
	ReasonPodNotReady = "PodNotReady"
	// ReasonNoAnswer is used with False when a pod is ready but its admin port returns no usable status.
	ReasonNoAnswer = "NoAnswer"
)

// ConditionStorageAvailable is True on a Station while less than 80% of its volume is in use. It does
// not affect Ready. A Station that uses PostgreSQL does not have this condition.
const (
	ConditionStorageAvailable = "StorageAvailable"

	// ReasonEnoughSpace is used with True.
	ReasonEnoughSpace = "EnoughSpace"
	// ReasonVolumeFilling is used with False when the volume is nearly full. Everything still works.
	ReasonVolumeFilling = "VolumeFilling"
	// ReasonVolumeFull is used with False when new writes are refused for lack of space.
	ReasonVolumeFull = "VolumeFull"
)

// ConditionToolsResolved is True on a Skill if the tool servers have every tool that it calls.
const (
	ConditionToolsResolved = "ToolsResolved"

	// ReasonResolved is used with True.
	ReasonResolved = "Resolved"
	// ReasonToolMissing is used with False when a tool server lacks a tool.
	ReasonToolMissing = "ToolMissing"
	// ReasonInputNeeded is used with False when the Skill reads arguments that no schema describes, so it needs spec.input.
	ReasonInputNeeded = "InputNeeded"
	// ReasonUpstreamUnavailable is used with Unknown when a tool server does not answer the gateway.
	ReasonUpstreamUnavailable = "UpstreamUnavailable"
)

// ReasonNotObserved is used with Unknown until the gateway has reported. It applies to ToolsResolved and to
// a Station's EvidenceSufficient, PrecisionProven, Stable and Calibrated. Package calibration defines the
// other reasons of those four conditions.
const ReasonNotObserved = "NotObserved"

// When AnnotationApplyOrder is set to ApplyOrderAny, admission reports the refusals that depend on
// other objects as warnings, so that the objects of a change can be applied in any order.
const (
	AnnotationApplyOrder = "convoy.dev/apply-order"
	ApplyOrderAny        = "any"
)

// FieldStation is the field selector key for listing a station's Skills or Playbooks.
const FieldStation = "spec.station"
