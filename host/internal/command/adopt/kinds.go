package adopt

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"tack.dev/tack/host/api/v1alpha1"
)

const (
	kruiseGroup  = "apps.kruise.io"
	datadogGroup = "datadoghq.com"
)

// kind is a kind of object, in whichever version the cluster prefers.
type kind struct{ group, name string }

var (
	nativeSet         = kind{"apps", "StatefulSet"}
	kruiseSet         = kind{kruiseGroup, "StatefulSet"}
	kruiseClones      = kind{kruiseGroup, "CloneSet"}
	kruiseUnited      = kind{kruiseGroup, "UnitedDeployment"}
	datadogDaemons    = kind{datadogGroup, "ExtendedDaemonSet"}
	datadogReplicaSet = kind{datadogGroup, "ExtendedDaemonSetReplicaSet"}
	datadogSetting    = kind{datadogGroup, "ExtendedDaemonsetSetting"}

	podKind        = kind{"", "Pod"}
	claimKind      = kind{"", "PersistentVolumeClaim"}
	deploymentKind = kind{"apps", "Deployment"}
	replicaSetKind = kind{"apps", "ReplicaSet"}
	revisionKind   = kind{"apps", "ControllerRevision"}
	autoscalerKind = kind{"autoscaling", "HorizontalPodAutoscaler"}

	movable = []kind{deploymentKind, nativeSet, kruiseClones, kruiseSet, kruiseUnited, datadogDaemons}
)

func kindOf(o object) kind { return kind{o.GroupVersionKind().Group, o.GetKind()} }

func (k kind) groupKind() schema.GroupKind { return schema.GroupKind{Group: k.group, Kind: k.name} }

func (k kind) plural() string { return strings.ToLower(k.name) + "s" }

// String returns the resource's full name, as kubectl takes it.
func (k kind) String() string { return strings.TrimSuffix(k.plural()+"."+k.group, ".") }

// inTack returns the kind of Tack's that replaces this one.
func (k kind) inTack() kind {
	if k == deploymentKind {
		return kind{v1alpha1.GroupVersion.Group, v1alpha1.KindCloneSet}
	}
	return kind{v1alpha1.GroupVersion.Group, k.name}
}

// Source names a workload to move.
type Source struct {
	kind kind
	name string
}

// ParseSource reads KIND/NAME.
func ParseSource(argument string) (Source, error) {
	resource, name, _ := strings.Cut(argument, "/")
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return Source{}, fmt.Errorf("%q is not KIND/NAME, such as %s/db", argument, nativeSet)
	}
	short, group, _ := strings.Cut(strings.ToLower(resource), ".")
	var similar []string
	for _, k := range movable {
		named := short == k.plural() || short+"s" == k.plural()
		if named && group == k.group {
			return Source{k, name}, nil
		}
		if named || slices.Contains(shortNames[k], short) {
			similar = append(similar, Source{k, name}.String())
		}
	}
	isNative := group == "" || group == "apps"
	switch {
	case isNative && slices.Contains([]string{"ds", "daemonset", "daemonsets"}, short):
		return Source{}, fmt.Errorf("a DaemonSet needs no move, as Tack steers it as it is; "+
			"give it annotation %s and the OnDelete strategy", v1alpha1.AnnotationUpdateStrategy)
	case len(similar) > 0:
		return Source{}, fmt.Errorf("name the workload to move by its resource's full name, as several projects "+
			"may have such a kind: %s", strings.Join(similar, " or "))
	}
	return Source{}, fmt.Errorf("cannot move a %q; KIND must be %s, %s, %s, %s, %s or %s",
		resource, deploymentKind, nativeSet, kruiseClones, kruiseSet, kruiseUnited, datadogDaemons)
}

var shortNames = map[kind][]string{
	nativeSet: {"sts"}, kruiseSet: {"sts", "asts"}, kruiseUnited: {"ud"}, datadogDaemons: {"eds"},
	deploymentKind: {"deploy"}, kruiseClones: {"clone"},
}

// String returns KIND/NAME.
func (s Source) String() string { return s.kind.String() + "/" + s.name }

// Target returns KIND/NAME of the workload that replaces the source.
func (s Source) Target() string { return Source{s.kind.inTack(), s.name}.String() }

// TackResources returns the resources of Tack's that the move needs.
func (s Source) TackResources() []string {
	switch s.kind {
	case datadogDaemons:
		return []string{datadogDaemons.plural(), datadogReplicaSet.plural(), datadogSetting.plural()}
	case kruiseUnited:
		return []string{kruiseUnited.plural(), kruiseSet.plural(), kruiseClones.plural()}
	}
	return []string{s.kind.inTack().plural()}
}

// DefaultBackup returns the name of the backup file, which is the same for every run.
func (s Source) DefaultBackup(namespace string) string {
	return fmt.Sprintf("%s.%s.%s.backup.yaml", namespace, s.name, s.kind)
}

func nameOf(o object) string { return Source{kindOf(o), o.GetName()}.String() }
