// Package signature verifies the signatures that "cosign sign-blob --key" makes. It uses public keys
// alone, and never a certificate, a transparency log or the network.
package signature

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"tack.dev/tack/host/internal/util/userfile"
)

const minRSABits = 2048

// Key is a public key.
type Key struct {
	// Name is the base name of the key's file. In a file of several keys, it also has the key's number.
	Name   string
	verify verifier
}

type verifier func(message, signature []byte) bool

// Keys are the keys that are trusted to sign modules.
type Keys []Key

// ReadKeys reads files that each hold one or more public keys as PEM. It refuses a file with
// anything that it cannot use, so that no key is left out in silence.
func ReadKeys(files []string) (Keys, error) {
	var keys Keys
	for _, file := range files {
		if file == "" {
			return nil, errors.New("the file's name is empty; name a public key, such as cosign.pub")
		}
		_, content, err := userfile.Text(file, nil)
		if err != nil {
			return nil, err
		}
		found, err := parseKeys(filepath.Base(file), content)
		if err != nil {
			return nil, fmt.Errorf("%s %w", file, err)
		}
		keys = append(keys, found...)
	}
	return keys, nil
}

func parseKeys(name string, content []byte) (keys Keys, _ error) {
	blocks := bytes.Count(content, []byte("-----BEGIN"))
	for block, rest := pem.Decode(content); block != nil; block, rest = pem.Decode(rest) {
		verify, err := parseKey(block)
		if err != nil {
			return nil, err
		}
		key := Key{Name: name, verify: verify}
		if blocks > 1 {
			key.Name = fmt.Sprintf("%s#%d", name, len(keys)+1)
		}
		keys = append(keys, key)
	}
	switch {
	case blocks == 0:
		return nil, errors.New("holds no key in PEM form; name a public key, such as cosign.pub")
	case len(keys) < blocks: // pem.Decode skips what it cannot read.
		return nil, errors.New("has a PEM block that is damaged, indented or cut short; copy the key again")
	}
	return keys, nil
}

func parseKey(block *pem.Block) (verifier, error) {
	if strings.Contains(block.Type, "PRIVATE") {
		return nil, errors.New("holds a private key; keep that secret, and name the public key, such as cosign.pub")
	}
	if block.Type != "PUBLIC KEY" {
		return nil, fmt.Errorf("holds a %.40q; it must hold a \"PUBLIC KEY\", as `cosign public-key` writes",
			block.Type)
	}
	key, err := x509.ParsePKIXPublicKey(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("holds a key that cannot be read: %w", err)
	}
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		if key.Curve != elliptic.P224() {
			return ecdsaVerifier(key), nil
		}
	case *rsa.PublicKey:
		if key.N.BitLen() >= minRSABits {
			return rsaVerifier(key), nil
		}
	case ed25519.PublicKey:
		return ed25519Verifier(key), nil
	}
	return nil, fmt.Errorf("holds a key of another type or size than ECDSA on P-256, P-384 or P-521, "+
		"RSA of at least %d bits, or Ed25519", minRSABits)
}

// ecdsaVerifier accepts two hashes for the larger curves. Cosign 2.5 uses SHA-256 for every curve,
// and later versions use the hash of the curve's size.
func ecdsaVerifier(key *ecdsa.PublicKey) verifier {
	hashes := []crypto.Hash{crypto.SHA256}
	switch key.Curve {
	case elliptic.P384():
		hashes = append(hashes, crypto.SHA384)
	case elliptic.P521():
		hashes = append(hashes, crypto.SHA512)
	}
	return func(message, signature []byte) bool {
		for _, hash := range hashes {
			if ecdsa.VerifyASN1(key, sum(hash, message), signature) {
				return true
			}
		}
		return false
	}
}

func rsaVerifier(key *rsa.PublicKey) verifier {
	return func(message, signature []byte) bool {
		digest := sha256.Sum256(message)
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, digest[:], signature) == nil
	}
}

// ed25519Verifier accepts plain Ed25519, and Ed25519ph, which signs the message's SHA-512.
func ed25519Verifier(key ed25519.PublicKey) verifier {
	return func(message, signature []byte) bool {
		if ed25519.Verify(key, message, signature) {
			return true
		}
		digest := sha512.Sum512(message)
		return ed25519.VerifyWithOptions(key, digest[:], signature, &ed25519.Options{Hash: crypto.SHA512}) == nil
	}
}

func sum(hash crypto.Hash, message []byte) []byte {
	h := hash.New()
	h.Write(message)
	return h.Sum(nil)
}

// Verify returns the name of the first key under which a signature, in base64, verifies. With no
// keys, no signature does.
func (keys Keys) Verify(module []byte, signature string) (name string, ok bool) {
	decoded, err := base64.StdEncoding.DecodeString(signature)
	if err != nil {
		return "", false
	}
	for _, key := range keys {
		if key.verify(module, decoded) {
			return key.Name, true
		}
	}
	return "", false
}

// String lists the keys' names.
func (keys Keys) String() string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.Name
	}
	return strings.Join(names, ", ")
}
