// Package v1alpha1 holds the types of the apps.tack.dev/v1alpha1 API.
//
// Markers here give the simple bounds of each field. Rules that need CEL are in
// host/internal/kube/crds/rules, where they have room for more than one line.
//
// +kubebuilder:object:generate=true
// +groupName=apps.tack.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

//go:generate go run -modfile=../../../tools/controller-gen/go.mod sigs.k8s.io/controller-tools/cmd/controller-gen object paths=.
//go:generate go run ../../internal/tools/apidoc ../../../docs/api.md

// GroupVersion is the API group and version of every kind in this package.
var GroupVersion = schema.GroupVersion{Group: "apps.tack.dev", Version: "v1alpha1"}

// The kinds in this package. Its StatefulSet is not Kubernetes' own.
const (
	KindPlugin                      = "Plugin"
	KindUnitedDeployment            = "UnitedDeployment"
	KindContainerRecreateRequest    = "ContainerRecreateRequest"
	KindExtendedDaemonSet           = "ExtendedDaemonSet"
	KindExtendedDaemonSetReplicaSet = "ExtendedDaemonSetReplicaSet"
	KindExtendedDaemonsetSetting    = "ExtendedDaemonsetSetting"
	KindStatefulSet                 = "StatefulSet"
	KindCloneSet                    = "CloneSet"
	KindRolloutGroup                = "RolloutGroup"
	KindRolloutPolicy               = "RolloutPolicy"
)

// AddToScheme registers every kind in this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Plugin{}, &PluginList{},
		&UnitedDeployment{}, &UnitedDeploymentList{},
		&StatefulSet{}, &StatefulSetList{},
		&CloneSet{}, &CloneSetList{},
		&RolloutGroup{}, &RolloutGroupList{},
		&RolloutPolicy{}, &RolloutPolicyList{},
		&ContainerRecreateRequest{}, &ContainerRecreateRequestList{},
		&ExtendedDaemonSet{}, &ExtendedDaemonSetList{},
		&ExtendedDaemonSetReplicaSet{}, &ExtendedDaemonSetReplicaSetList{},
		&ExtendedDaemonsetSetting{}, &ExtendedDaemonsetSettingList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
