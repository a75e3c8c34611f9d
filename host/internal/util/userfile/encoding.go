package userfile

import (
	"bytes"
	"fmt"
	"regexp"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lineEnd includes a byte order mark after it, as files joined with cat have one each.
var lineEnd = regexp.MustCompile(`(\r\n?|\n)\x{feff}?`)

// toUTF8 returns text in UTF-8, with no byte order mark and Unix line endings.
func toUTF8(name string, data []byte) ([]byte, error) {
	data, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), data)
	if err != nil {
		return nil, fmt.Errorf("%s: line %d is not UTF-8; save the file as UTF-8", name, lastLine(data))
	}
	return lineEnd.ReplaceAll(data, []byte("\n")), nil
}

func lastLine(text []byte) int { return 1 + bytes.Count(text, []byte("\n")) }
