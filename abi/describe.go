package abi

// The exports that a module may have beside its hooks.
const (
	// ExportValidate gets a Common, and fails if the settings are unusable.
	ExportValidate = "validate"
	// ExportDescribe gets nothing, and answers with a Description.
	ExportDescribe = "describe"
)

// Description is what a module says about itself. A nil list means the
// default, and an empty one means none.
type Description struct {
	// ABI is the version that the module was written for. Zero means 1.
	ABI     int    `json:"abi"`
	Name    string `json:"name,omitempty"`
	Version string `json:"version,omitempty"`
	// SDKVersion is the version of the SDK that the module was built with. It
	// is only shown to users.
	SDKVersion string `json:"sdkVersion,omitempty"`
	// Hooks narrows the exported hooks to those that the module serves, for
	// toolchains that cannot leave an export out. The default is all of them.
	Hooks []Hook `json:"hooks,omitzero"`
	// Purposes lists what select is asked for. The default is PurposeUpdate
	// and PurposeRecreate.
	Purposes []Purpose `json:"purposes,omitzero"`
	// Labels and NodeLabels list the keys that items should carry. The default
	// is all of them; fewer make a decision cheaper.
	Labels     []string `json:"labels,omitzero"`
	NodeLabels []string `json:"nodeLabels,omitzero"`
	// NodeLabelSettings names settings whose values are further keys for
	// NodeLabels, so that a plugin need not ask for all labels to let users
	// choose one.
	NodeLabelSettings []string `json:"nodeLabelSettings,omitzero"`
	// Annotations and NodeAnnotations list the keys that items should carry.
	// The default is none.
	Annotations     []string `json:"annotations,omitzero"`
	NodeAnnotations []string `json:"nodeAnnotations,omitzero"`
	// AnnotationSettings names settings whose values are further keys for Annotations.
	AnnotationSettings []string `json:"annotationSettings,omitzero"`
	// Conditions lists the types of pod condition that items should carry. The
	// default is none.
	Conditions []string `json:"conditions,omitzero"`
}

// MaxKeys is the most keys that each list of a Description may have.
const MaxKeys = 256
