package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// toUTF8 returns text in UTF-8, with no byte order mark and Unix line endings.
func toUTF8(data []byte) ([]byte, error) {
	// Without a mark, UTF-16 shows in the zero half of the first character,
	// which is ASCII in any YAML or JSON that has a field.
	var fallback transform.Transformer = transform.Nop
	switch {
	case bytes.HasPrefix(data, []byte("\x00asm")):
		return nil, errors.New("this is a WebAssembly module, not YAML or JSON")
	case len(data) >= 2 && data[0] == 0:
		fallback = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case len(data) >= 2 && data[1] == 0:
		fallback = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(fallback), data)
	if err != nil {
		return nil, err
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\n\uFEFF"), []byte("\n")) // files joined with cat have a mark each

	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 or UTF-16 text; save the file as UTF-8", number)
		}
	}
	return data, nil
}

// encodeLike undoes toUTF8, given what went into that.
func encodeLike(original, content []byte) ([]byte, error) {
	order, wide := unicode.LittleEndian, true
	marked := slices.ContainsFunc([]string{"\xfe\xff", "\xff\xfe", "\uFEFF"}, func(mark string) bool {
		return bytes.HasPrefix(original, []byte(mark))
	})
	switch {
	case original[0] == 0 || original[0] == 0xfe:
		order = unicode.BigEndian
	case original[0] != 0xff && (len(original) < 2 || original[1] != 0):
		wide = false
	}
	if wide {
		var err error
		if original, err = unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(original); err != nil {
			return nil, err
		}
	}
	if at := bytes.IndexAny(original, "\r\n"); at >= 0 && original[at] == '\r' {
		ending := "\r"
		if bytes.HasPrefix(original[at:], []byte("\r\n")) {
			ending = "\r\n"
		}
		content = bytes.ReplaceAll(content, []byte("\n"), []byte(ending))
	}
	if marked {
		content = append([]byte("\uFEFF"), content...)
	}
	if wide {
		return unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().Bytes(content)
	}
	return content, nil
}
