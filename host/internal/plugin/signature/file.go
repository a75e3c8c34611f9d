package signature

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"tack.dev/tack/host/internal/util/userfile"
)

// The length of a signature in base64 lies between that of Ed25519's and the most that a Plugin takes.
const (
	minLength = 88
	maxLength = 4096
)

const remedy = "give the file that `cosign sign-blob --key` writes, as a bundle or in base64"

// bundle has the fields of both of cosign's bundles.
type bundle struct {
	// Base64Signature is in the bundle of cosign 2.
	Base64Signature string `json:"base64Signature"`
	// MessageSignature is in Sigstore's bundle, which cosign 3 writes.
	MessageSignature struct {
		Signature     string `json:"signature"`
		MessageDigest struct {
			Algorithm string `json:"algorithm"`
			Digest    []byte `json:"digest"`
		} `json:"messageDigest"`
	} `json:"messageSignature"`
}

var bundleHashes = map[string]crypto.Hash{
	"SHA2_256": crypto.SHA256, "SHA2_384": crypto.SHA384, "SHA2_512": crypto.SHA512,
}

// Read returns the signature in a file of cosign's, in base64 as a Plugin takes it. It has no key to
// verify with, but refuses a bundle that says that it is for another module. The path - means stdin.
func Read(path string, stdin io.Reader, module []byte) (string, error) {
	name, content, err := userfile.Text(path, stdin)
	if err != nil {
		return "", fmt.Errorf("%w; %s", err, remedy)
	}
	signature, err := parse(bytes.TrimSpace(content), module)
	if err != nil {
		return "", fmt.Errorf("%s %w", name, err)
	}
	return signature, nil
}

func parse(content, module []byte) (string, error) {
	signature := string(content)
	if bytes.HasPrefix(content, []byte("{")) {
		var b bundle
		if err := json.Unmarshal(content, &b); err != nil {
			return "", fmt.Errorf("is not a bundle (%w); %s", err, remedy)
		}
		claimed := b.MessageSignature.MessageDigest
		if hash, ok := bundleHashes[claimed.Algorithm]; ok && !bytes.Equal(claimed.Digest, sum(hash, module)) {
			return "", errors.New("is the signature of another file; sign this module, as each build needs its own")
		}
		signature = cmp.Or(b.MessageSignature.Signature, b.Base64Signature)
	}
	signature = strings.Join(strings.Fields(signature), "")
	if _, err := base64.StdEncoding.DecodeString(signature); err != nil || len(signature) < minLength {
		return "", errors.New("holds no signature; " + remedy)
	}
	if len(signature) > maxLength {
		return "", fmt.Errorf("holds a signature of %d characters, over the limit of %d", len(signature), maxLength)
	}
	return signature, nil
}
