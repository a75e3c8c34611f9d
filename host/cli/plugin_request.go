package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/host/internal/plugin/casefile"
	"tack.dev/tack/host/internal/util/text"
	"tack.dev/tack/host/internal/util/userfile"
)

// hookChoices lists the values of --hook, for help and errors.
var hookChoices = text.Alternatives(abi.Hooks())

// requestFlags are --hook, --input and --settings.
type requestFlags struct{ hook, input, settings string }

func (o *requestFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.hook, "hook", "", "What to ask: "+hookChoices)
	cmd.Flags().StringVar(&o.input, "input", "", "File with the request or case, or - for standard input")
	cmd.Flags().StringVar(&o.settings, "settings", "", "File with settings to use in place of the request's")
}

func (o *requestFlags) read(stdin io.Reader) ([]casefile.Case, error) {
	hook := abi.Hook(o.hook)
	switch {
	case hook != "" && hook.NewRequest() == nil:
		return nil, fmt.Errorf("--hook is %q; it must be %s", hook, hookChoices)
	case o.input == "":
		return nil, errors.New("--input is required: a file with the request, or - for standard input")
	}
	settings, err := readSettingsFile(o.settings)
	if err != nil {
		return nil, err
	}
	cases, err := casefile.Read(o.input, stdin, hook)
	if errors.Is(err, casefile.ErrNoHook) {
		return nil, fmt.Errorf("%w; give it with --hook", err)
	}
	overrideSettings(cases, settings)
	return cases, err
}

// readSettingsFile returns nil if no file is named.
func readSettingsFile(file string) (json.RawMessage, error) {
	if file == "" {
		return nil, nil
	}
	documents, err := userfile.Read(file, nil)
	if err != nil {
		return nil, err
	}
	if len(documents) > 1 {
		return nil, fmt.Errorf("%s: a second document starts here, but settings are one object",
			documents[1].Position())
	}
	if err := documents[0].Decode(new(map[string]any)); err != nil {
		return nil, err
	}
	return documents[0].JSON()
}

func overrideSettings(cases []casefile.Case, settings json.RawMessage) {
	for i := 0; settings != nil && i < len(cases); i++ {
		cases[i].Request.Header().Settings = settings
	}
}
