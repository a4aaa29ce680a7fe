package v1alpha1

// ConditionAccepted is true if the compiler refuses nothing in the object. When it is false, its
// reason is the code of the first refusal, and its message lists the refusals.
const (
	ConditionAccepted = "Accepted"

	// ReasonCompiled goes with true. The message lists the object's warnings.
	ReasonCompiled = "Compiled"
)

// ConditionReady is true if this generation of the object is being served. A station in observe is
// Ready. When it is false, its reason is that of a false Accepted or RuntimeAvailable, or one below.
const (
	ConditionReady = "Ready"

	// ReasonServing goes with true.
	ReasonServing = "Serving"
	// ReasonServingLastGood goes with true, on a Station of which another object is refused.
	ReasonServingLastGood = "ServingLastGood"
	// ReasonSuspended goes with true, on a Skill that is withdrawn as it asks.
	ReasonSuspended = "Suspended"
	// ReasonHeldBack goes with false: another object of the station is refused.
	ReasonHeldBack = "HeldBack"
	// ReasonLoading goes with false: a replica has yet to load the bundle, or to be replaced.
	ReasonLoading = "Loading"
)

// ConditionRuntimeAvailable is true of a Station whose gateway runs and answers the operator.
const (
	ConditionRuntimeAvailable = "RuntimeAvailable"

	// ReasonAvailable goes with true.
	ReasonAvailable = "Available"
	// ReasonNoBundle goes with false: the station has never compiled, so no pod runs.
	ReasonNoBundle = "NoBundle"
	// ReasonNameTaken goes with false: an object that the station needs exists, and is not its own.
	ReasonNameTaken = "NameTaken"
	// ReasonApplyFailed goes with false: the API server refused one of the station's objects.
	ReasonApplyFailed = "ApplyFailed"
	// ReasonPodNotReady goes with false: no gateway pod is ready.
	ReasonPodNotReady = "PodNotReady"
	// ReasonNoAnswer goes with false: a pod is ready, but its admin port gives no usable status.
	ReasonNoAnswer = "NoAnswer"
)

// ConditionStorageAvailable is true of a Station while less than 80% of its volume is in use. It has no
// bearing on Ready, and a Station on PostgreSQL does not have it.
const (
	ConditionStorageAvailable = "StorageAvailable"

	// ReasonEnoughSpace goes with true.
	ReasonEnoughSpace = "EnoughSpace"
	// ReasonVolumeFilling goes with false: the volume is nearly full, and everything still works.
	ReasonVolumeFilling = "VolumeFilling"
	// ReasonVolumeFull goes with false: new writes are refused until there is space.
	ReasonVolumeFull = "VolumeFull"
)

// ConditionToolsResolved is true of a Skill if its tool servers have every tool that it calls.
const (
	ConditionToolsResolved = "ToolsResolved"

	// ReasonResolved goes with true.
	ReasonResolved = "Resolved"
	// ReasonToolMissing goes with false: a tool server lacks a tool.
	ReasonToolMissing = "ToolMissing"
	// ReasonUpstreamUnavailable goes with unknown: a tool server does not answer the gateway.
	ReasonUpstreamUnavailable = "UpstreamUnavailable"
)

// ReasonNotObserved goes with unknown, on ToolsResolved and on a Station's EvidenceSufficient,
// PrecisionProven, Stable and Calibrated, until the gateway has reported on them. The other reasons
// of those four are in package calibration.
const ReasonNotObserved = "NotObserved"

// AnnotationApplyOrder, set to ApplyOrderAny, turns into warnings the refusals that depend on other
// objects, so that a change can be applied in any order.
const (
	AnnotationApplyOrder = "convoy.dev/apply-order"
	ApplyOrderAny        = "any"
)

// FieldStation is the field selector that picks a station's Skills or Playbooks.
const FieldStation = "spec.station"
