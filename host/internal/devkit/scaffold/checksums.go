package scaffold

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"tack.dev/tack/abi/sdk"
)

// checksumsFile records the copy of the SDK as Tack wrote it, so that Upgrade can tell the author's edits.
const checksumsFile = sdkDir + "/SHA256SUMS"

const versionPrefix = "# Tack "

type checksums struct {
	version string
	// sums are by path from the plugin's folder.
	sums map[string]string
}

// checksum ignores a byte order mark and Windows' line endings, which editors and Git may add.
func checksum(content []byte) string {
	return fmt.Sprintf("%x", sha256.Sum256(plain(content)))
}

func plain(content []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(content, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}

// formatChecksums writes the format of sha256sum.
func formatChecksums(files map[string][]byte) []byte {
	out := []byte(versionPrefix + sdk.Version() + "\n")
	for _, name := range slices.Sorted(maps.Keys(files)) {
		out = fmt.Appendf(out, "%s  %s\n", checksum(files[name]), strings.TrimPrefix(name, sdkDir+"/"))
	}
	return out
}

// parseChecksums skips what it cannot read. A file without a checksum counts as the author's.
func parseChecksums(content []byte) checksums {
	c := checksums{sums: map[string]string{}}
	for line := range strings.SplitSeq(string(plain(content)), "\n") {
		if version, ok := strings.CutPrefix(line, versionPrefix); ok {
			c.version = version
		} else if sum, name, ok := strings.Cut(line, "  "); ok {
			c.sums[sdkDir+"/"+name] = sum
		}
	}
	return c
}
