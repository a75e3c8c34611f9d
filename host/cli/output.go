package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/spf13/cobra"

	"tack.dev/tack/host/internal/util/userfile"
)

// outputFormat is the value of -o: JSON, or the command's usual form.
type outputFormat struct {
	value   string
	choices []string
}

// addOutputFlag gives a command the flag -o. The argument usual names the
// default format.
func addOutputFlag(cmd *cobra.Command, usual string) *outputFormat {
	format := &outputFormat{value: usual, choices: []string{usual, "json"}}
	cmd.Flags().VarP(format, "output", "o", "Output format: "+strings.Join(format.choices, " or "))
	return format
}

func (f *outputFormat) isJSON() bool { return f.value == "json" }

// progress returns the stream for progress messages, which must not mix with
// JSON.
func (f *outputFormat) progress(cmd *cobra.Command) io.Writer {
	if f.isJSON() {
		return cmd.ErrOrStderr()
	}
	return cmd.OutOrStdout()
}

func (f *outputFormat) String() string { return f.value }

func (*outputFormat) Type() string { return "format" }

func (f *outputFormat) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return errors.New("use " + strings.Join(f.choices, " or "))
	}
	f.value = value
	return nil
}

// printJSON writes indented JSON that is safe to show on a terminal. A plugin's
// state may hold any character, and JSON itself escapes only the first 32.
func printJSON(out io.Writer, value any) error {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return writeSafeJSON(out, encoded.String())
}

// printJSONLine is like printJSON, but writes one line of a stream.
func printJSONLine(out io.Writer, value any) error {
	line, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return writeSafeJSON(out, string(line)+"\n")
}

// writeSafeJSON writes JSON with every unprintable character escaped.
func writeSafeJSON(w io.Writer, encoded string) error {
	var safe strings.Builder
	for _, r := range encoded {
		if r == '\n' || unicode.IsPrint(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(w, safe.String())
	return err
}

// printTable prints rows in columns. It escapes each cell, and shows an empty
// cell as a dash.
func printTable(out io.Writer, rows [][]string) error {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = clean(cmp.Or(cell, "-"))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	return w.Flush()
}

// printFinding writes a heading and an indented detail. It escapes both,
// because they may quote a plugin or a case file.
func printFinding(w io.Writer, heading, detail string) {
	fmt.Fprintln(w, clean(heading))
	for line := range strings.Lines(detail) {
		fmt.Fprintln(w, "    "+clean(strings.TrimSuffix(line, "\n")))
	}
}

// printAsList prints a stream of YAML documents as one JSON document.
func printAsList(out io.Writer, name string, stream []byte) error {
	documents, err := userfile.Parse(name, stream)
	if err != nil {
		return err
	}
	items := make([]json.RawMessage, len(documents))
	for i, document := range documents {
		items[i], err = document.KubectlJSON()
		if err != nil {
			return err
		}
	}
	if len(items) == 1 {
		return printJSON(out, items[0])
	}
	return printJSON(out, map[string]any{"apiVersion": "v1", "kind": "List", "items": items})
}
