package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"tack.dev/tack/host/internal/plugin/sandbox"
	"tack.dev/tack/host/internal/plugin/signals"
	"tack.dev/tack/host/internal/util/logging"
)

// countOrPercent is a flag that takes a count or a percentage.
type countOrPercent struct {
	value intstr.IntOrString
	least int
}

func (s *countOrPercent) String() string { return s.value.String() }

func (*countOrPercent) Type() string { return "count|percent" }

func (s *countOrPercent) Set(text string) error {
	value := intstr.Parse(text)
	n, err := intstr.GetScaledValueFromIntOrPercent(&value, 100, false)
	if err != nil || n < s.least || (value.Type == intstr.String && n > 100) {
		return fmt.Errorf("it must be a number from %d, or a percentage from %[1]d%% to 100%%", s.least)
	}
	s.value = value
	return nil
}

// of resolves the value against a total. It rounds down, but not below the
// minimum.
func (s *countOrPercent) of(total int) int {
	n, _ := intstr.GetScaledValueFromIntOrPercent(&s.value, total, false) // Set has checked it.
	return max(n, s.least)
}

// moduleFiles is the flag --plugin NAME=FILE, which may be given once for each name.
type moduleFiles map[string]string

func (moduleFiles) String() string { return "" }

func (moduleFiles) Type() string { return "NAME=FILE" }

func (m moduleFiles) Set(text string) error {
	name, file, _ := strings.Cut(text, "=")
	switch {
	case name == "" || file == "":
		return errors.New("it must be NAME=FILE, with a name that the workload lists")
	case m[name] != "":
		return fmt.Errorf("plugin %s is named twice", name)
	}
	m[name] = file
	return nil
}

// manifestFile is the flag -f. kubectl reads every file that it is given, so a
// second one must not silently replace the first.
type manifestFile string

func (f *manifestFile) String() string { return string(*f) }

func (*manifestFile) Type() string { return "FILE" }

func (f *manifestFile) Set(name string) error {
	if *f != "" {
		return errors.New("only one file is read; join them, with a line of --- between them")
	}
	*f = manifestFile(name)
	return nil
}

// logFlags are the logging flags of a command that runs until it is stopped.
type logFlags struct{ level, format string }

func (o *logFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.level, "log-level", "info", "Lowest level to log: trace, debug, info, warn or error")
	cmd.Flags().StringVar(&o.format, "log-format", "text", "Format of the log: text or json")
}

// start returns the process's logger, which the libraries then use too.
func (o logFlags) start(out io.Writer) (hclog.Logger, error) {
	logger, err := logging.New(out, o.level, o.format)
	if err == nil {
		logging.SetGlobal(logger)
	}
	return logger, err
}

func addPrometheusFlags(cmd *cobra.Command, options *signals.Options) {
	flags := cmd.Flags()
	flags.StringVar(&options.URL, "prometheus-url", "", "Prometheus that answers the plugins' signals")
	flags.StringVar(&options.BearerTokenFile, "prometheus-bearer-token-file", "",
		"File with a bearer token for Prometheus, read for each query")
	flags.StringVar(&options.CAFile, "prometheus-ca-file", "",
		"PEM file of the CAs to trust for Prometheus (default the system's)")
	flags.StringVar(&options.Tenant, "prometheus-tenant", "",
		"Tenant to send as X-Scope-OrgID, as Mimir needs; $namespace is the workload's namespace")
}

// memoryPattern is the form of a Plugin's limits.memory. It is checked first, as a
// quantity such as 1e-999999999 takes hours to parse.
var memoryPattern = regexp.MustCompile(`^[0-9.]{1,62}([KMG]i|[kMG]|e[0-9])?$`)

// limitFlags are --timeout and --memory.
type limitFlags struct {
	timeout time.Duration
	memory  string
}

func (o *limitFlags) add(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&o.timeout, "timeout", sandbox.DefaultTimeout, "Time limit of each call to a plugin")
	cmd.Flags().StringVar(&o.memory, "memory", "128Mi", "Memory limit of each call to a plugin")
}

func (o *limitFlags) parse() (sandbox.Limits, error) {
	if o.timeout < sandbox.MinTimeout || o.timeout > sandbox.MaxTimeout {
		return sandbox.Limits{},
			fmt.Errorf("--timeout is %s; it must be from %s to %s", o.timeout, sandbox.MinTimeout, sandbox.MaxTimeout)
	}
	least := resource.NewQuantity(sandbox.MinMemory, resource.BinarySI)
	most := resource.NewQuantity(sandbox.MaxMemory, resource.BinarySI)
	if memoryPattern.MatchString(o.memory) {
		memory, err := resource.ParseQuantity(o.memory)
		if err == nil && memory.Cmp(*least) >= 0 && memory.Cmp(*most) <= 0 {
			return sandbox.Limits{Timeout: o.timeout, Memory: memory.Value()}, nil
		}
	}
	return sandbox.Limits{}, fmt.Errorf("--memory is %.64q; it must be a quantity from %s to %s, such as 128Mi",
		o.memory, least, most)
}
