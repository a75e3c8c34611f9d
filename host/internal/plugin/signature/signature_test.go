package signature

import (
	"crypto"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"tack.dev/tack/host/internal/testing/testcluster"
)

var module = []byte("\x00asm and the rest of a module")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func public(key crypto.PublicKey) string {
	return block("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(key)))
}

func onCurve(curve elliptic.Curve) *ecdsa.PrivateKey {
	return must(ecdsa.GenerateKey(curve, rand.Reader))
}

func newEd25519() ed25519.PrivateKey {
	return ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
}

func TestWhatCosignSignsVerifies(t *testing.T) {
	p384, rsaKey := onCurve(elliptic.P384()), must(rsa.GenerateKey(rand.Reader, 2048))
	const two, three = testcluster.Cosign2, testcluster.Cosign3
	for name, tc := range map[string]struct {
		version string
		// imported is nil for the key that cosign generates.
		imported crypto.PrivateKey
		output   string
	}{
		"2 in base64":    {two, nil, "--output-signature"},
		"2 in a bundle":  {two, nil, "--bundle"},
		"2 with P-384":   {two, p384, "--output-signature"},
		"2 with Ed25519": {two, newEd25519(), "--output-signature"},
		"3 in a bundle":  {three, nil, "--bundle"},
		"3 with P-384":   {three, p384, "--bundle"},
		"3 with P-521":   {three, onCurve(elliptic.P521()), "--bundle"},
		"3 with RSA":     {three, rsaKey, "--bundle"},
	} {
		t.Run(name, func(t *testing.T) {
			program, file := must(testcluster.Cosign(t.Context(), tc.version)), write(t, "p.wasm", string(module))
			dir := filepath.Dir(file)
			cosign := func(args ...string) {
				cmd := exec.CommandContext(t.Context(), program, args...)
				cmd.Dir, cmd.Env = dir, []string{"COSIGN_PASSWORD=", "HOME=" + dir}
				if output, err := cmd.CombinedOutput(); err != nil {
					t.Fatalf("cosign %v: %v\n%s", args, err, output)
				}
			}
			if tc.imported == nil {
				cosign("generate-key-pair")
			} else {
				private := write(t, "key.pem", block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(tc.imported))))
				cosign("import-key-pair", "--key", private, "--output-key-prefix", "cosign")
			}
			sign := []string{"sign-blob", "--key", "cosign.key", "--tlog-upload=false", tc.output, "signed", file}
			if tc.version == three {
				sign = append(sign, "--use-signing-config=false")
			}
			cosign(sign...)

			stranger := write(t, "stranger.pub", public(onCurve(elliptic.P256()).Public()))
			keys := must(ReadKeys([]string{stranger, filepath.Join(dir, "cosign.pub")}))
			signature := must(Read(filepath.Join(dir, "signed"), nil, module))
			if signer, ok := keys.Verify(module, signature); !ok || signer != "cosign.pub" {
				t.Errorf("got %q and %v, want cosign.pub", signer, ok)
			}
			if _, ok := keys[:1].Verify(module, signature); ok {
				t.Error("it verifies under a stranger's key")
			}
			if _, ok := keys.Verify(module[1:], signature); ok {
				t.Error("it verifies for another module")
			}
			_, err := Read(filepath.Join(dir, "signed"), nil, module[1:])
			if namesModule := tc.version == three; (err != nil) != namesModule {
				t.Errorf("read for another module, it gives %v", err)
			}
			if _, err := ReadKeys([]string{filepath.Join(dir, "cosign.key")}); !contains(err, "a private key") {
				t.Errorf("the private key gives %v", err)
			}
		})
	}
}

func contains(err error, words string) bool {
	return err != nil && strings.Contains(err.Error(), words)
}

func TestAFileMayHoldSeveralKeys(t *testing.T) {
	key := newEd25519()
	content := "\ufeff# Until May.\n" + public(newEd25519().Public()) + "\n" + public(key.Public())
	keys := must(ReadKeys([]string{write(t, "team.pub", strings.ReplaceAll(content, "\n", "\r\n"))}))
	prehashed := must(key.Sign(nil, sum(crypto.SHA512, module), crypto.SHA512))
	for _, signature := range [][]byte{ed25519.Sign(key, module), prehashed} {
		if signer, _ := keys.Verify(module, base64.StdEncoding.EncodeToString(signature)); signer != "team.pub#2" {
			t.Errorf("the signer is %q, of %s", signer, keys)
		}
	}
	for _, signature := range []string{"", "AAAA", "not base64"} {
		if _, ok := keys.Verify(module, signature); ok {
			t.Errorf("%q verifies", signature)
		}
	}
}

func TestABadKeyFileIsRefusedWhole(t *testing.T) {
	good := public(newEd25519().Public())
	for name, tc := range map[string]struct{ content, want string }{
		"empty":          {"", "holds no key"},
		"OpenSSH's form": {"ssh-ed25519 AAAA ann", "holds no key"},
		"a certificate":  {good + block("CERTIFICATE", []byte("x")), `holds a "CERTIFICATE"`},
		"cut short":      {good + good[:50], "cut short"},
		"damaged first":  {good[:50] + "\n" + good, "damaged"},
		"not a key":      {block("PUBLIC KEY", []byte("x")), "cannot be read"},
		"a small curve":  {public(onCurve(elliptic.P224()).Public()), "another type or size"},
		"a short RSA":    {public(must(rsa.GenerateKey(rand.Reader, 1024)).Public()), "at least 2048 bits"},
		"not to sign":    {public(must(ecdh.X25519().GenerateKey(rand.Reader)).Public()), "another type or size"},
	} {
		file := write(t, "key.pub", tc.content)
		if keys, err := ReadKeys([]string{file}); keys != nil || !contains(err, tc.want) || !contains(err, file) {
			t.Errorf("%s: got %v and %v, want %q", name, keys, err, tc.want)
		}
	}
	for file, want := range map[string]string{"": "name is empty", "absent.pub": "cannot read absent.pub"} {
		if _, err := ReadKeys([]string{file}); !contains(err, want) {
			t.Errorf("%q gives %v", file, err)
		}
	}
}

func TestRead(t *testing.T) {
	signature := base64.StdEncoding.EncodeToString(ed25519.Sign(newEd25519(), module))
	for name, tc := range map[string]struct{ content, want string }{
		"wrapped, from Windows": {"\ufeff" + signature[:76] + "\r\n" + signature[76:] + "\r\n", ""},
		"a bundle with a BOM":   {"\ufeff {\"base64Signature\": \"" + signature + `"}`, ""},
		"empty":                 {"", "holds no signature"},
		"a digest":              {strings.Repeat("ab", 32), "holds no signature"},
		"a public key":          {public(newEd25519().Public()), "holds no signature"},
		"an attestation":        {`{"dsseEnvelope": {}}`, "holds no signature"},
		"a bundle cut short":    {`{"messageSignature": {`, "is not a bundle"},
		"raw bytes":             {"0E\x02!\x00\xbc\xff\xfe", "as a bundle or in base64"},
		"too long":              {strings.Repeat("A", maxLength+4), "over the limit of 4096"},
	} {
		got, err := Read("-", strings.NewReader(tc.content), module)
		if tc.want == "" && got != signature || tc.want != "" && !contains(err, tc.want) {
			t.Errorf("%s: got %q and %v", name, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(public(newEd25519().Public())))
	f.Add([]byte(`{"messageSignature": {"messageDigest": {"algorithm": "SHA2_256", "digest": "AAAA"}}}`))
	f.Add([]byte(strings.Repeat("A", minLength)))
	f.Fuzz(func(t *testing.T, content []byte) {
		if keys, err := parseKeys("key.pub", content); err == nil && len(keys) == 0 {
			t.Error("a file with no key is accepted, which would turn verification off")
		}
		if signature, err := parse(content, module); err == nil {
			if again, _ := parse([]byte(signature), module); again != signature {
				t.Errorf("%q is read again as %q", signature, again)
			}
		}
	})
}
