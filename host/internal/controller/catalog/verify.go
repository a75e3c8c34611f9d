package catalog

import (
	"tack.dev/tack/host/api/v1alpha1"
	"tack.dev/tack/host/internal/plugin/signature"
)

// verify checks a module's signature if there are keys, and returns the name of the key that signed it.
//
// Only a module that comes with the manager is exempt. A source in status may have several fields
// set, and ConfigMaps or a registry are then what is read, so verify looks for those.
func verify(keys signature.Keys, spec v1alpha1.PluginSpec, wasm []byte) (signer string, err error) {
	if len(keys) == 0 || (spec.Source.OCI == nil && len(spec.Source.ConfigMaps) == 0) {
		return "", nil
	}
	const remedy = "sign it with `cosign sign-blob --key`, " +
		"and set spec.signature or run `tack plugin install --signature`"
	if spec.Signature == "" {
		return "", failf(v1alpha1.ReasonSignatureInvalid,
			"module %s has no signature, and the manager has --plugin-key; %s", ShortDigest(spec.SHA256), remedy)
	}
	signer, ok := keys.Verify(wasm, spec.Signature)
	if !ok {
		return "", failf(v1alpha1.ReasonSignatureInvalid,
			"the signature of module %s verifies under none of the manager's keys (%s); %s",
			ShortDigest(spec.SHA256), keys, remedy)
	}
	return signer, nil
}
