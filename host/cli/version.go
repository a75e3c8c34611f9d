package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"tack.dev/tack/abi"
	"tack.dev/tack/deploy"
)

// releaseVersion is set by the linker in "make dist" and "make image".
var releaseVersion string

// build is what "tack version -o json" prints.
type build struct {
	Version string `json:"version"`
	// Commit is absent if Go recorded none.
	Commit string `json:"commit,omitempty"`
	// Modified says that the checkout had changes beyond that commit.
	Modified bool   `json:"modified,omitempty"`
	ABI      int    `json:"abi"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
}

func newVersionCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print this program's version", Args: arguments()}
	format := addOutputFlag(cmd, "text")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		info, _ := debug.ReadBuildInfo()
		b := describeBuild(releaseVersion, info)
		if format.isJSON() {
			return printJSON(cmd.OutOrStdout(), b)
		}
		_, err := fmt.Fprint(cmd.OutOrStdout(), b)
		return err
	}
	return cmd
}

// describeBuild takes the version from the linker, or else from the tag that Go
// recorded. A build with neither is marked as a development build.
func describeBuild(linked string, info *debug.BuildInfo) build {
	b := build{
		Version: deploy.Version() + "-dev",
		ABI:     abi.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
	}
	if info != nil {
		// Where there is no tag yet, Go counts from v0.0.0.
		if found := info.Main.Version; strings.HasPrefix(found, "v") && !strings.HasPrefix(found, "v0.0.0-") {
			b.Version = found
		}
		for _, setting := range info.Settings {
			switch setting.Key {
			case "vcs.revision":
				b.Commit = setting.Value
			case "vcs.modified":
				b.Modified = setting.Value == "true"
			}
		}
	}
	if linked != "" {
		b.Version = linked
	}
	return b
}

func (b build) String() string {
	lines := "tack " + b.Version + "\n"
	if b.Commit != "" && b.Modified {
		lines += "commit " + b.Commit + ", with changes\n"
	} else if b.Commit != "" {
		lines += "commit " + b.Commit + "\n"
	}
	return lines + fmt.Sprintf("plugin ABI %d, %s, %s\n", b.ABI, b.Go, b.Platform)
}
