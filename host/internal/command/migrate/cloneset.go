package migrate

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"tack.dev/tack/host/api/v1alpha1"
)

// keepClaimPolicy writes out that a CloneSet of OpenKruise's v1beta1 does not reuse claims unless it says so.
// One of v1alpha1 does, as does Tack's. Where that cannot be told, the claims are kept, and a note says so.
func (r *rewriter) keepClaimPolicy(object *yaml.Node) {
	path, isBeta := "spec", value(object, "apiVersion") == kruiseGroup+"/v1beta1"
	switch kind := value(object, "kind"); {
	case kind == v1alpha1.KindUnitedDeployment:
		path = "spec.template.cloneSetTemplate.spec"
	case kind != v1alpha1.KindCloneSet || !isBeta:
		return
	}
	spec, field := get(object, strings.Split(path, ".")...), path+".scaleStrategy.enablePVCReuse"
	scaling := get(spec, "scaleStrategy")
	isSaid := get(scaling, "enablePVCReuse") != nil || get(scaling, "disablePVCReuse") != nil
	switch {
	case isSaid || len(items(spec, "volumeClaimTemplates")) == 0:
	case isPatch(get(object, "spec")):
		r.note(object, field, "is true under Tack if unset, and may have been false; "+
			"set it here, unless the base of this patch does")
	// A UnitedDeployment of v1alpha1 holds a CloneSet of the newest version that its OpenKruise has.
	case !isBeta && get(spec, "updateStrategy", "rollingUpdate") == nil:
		r.note(object, field, "is true under Tack if unset; set it to false if your OpenKruise serves CloneSets "+
			"of v1beta1, as it then reused no claims")
	default:
		r.writeDefault(spec, "false", "scaleStrategy", "enablePVCReuse")
	}
}
