// Command release packs programs that make has built: into the container image
// for "make image", and into archives for "make dist". The same files always give
// the same bytes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
)

const usage = `usage: release [flags] image|archives PROGRAM...

Each PROGRAM is a tack binary in a folder named for its platform: linux_amd64/tack.
`

// program is the tack binary for one platform.
type program struct{ path, os, arch string }

// release is what to pack, and where to.
type release struct {
	version, out string
	programs     []program
}

func main() {
	var r release
	flag.StringVar(&r.version, "version", "", "version, such as v0.1.0")
	flag.StringVar(&r.out, "out", "dist", "folder to write to")
	plugins := flag.String("plugins", "", "the plugins to ship, separated by spaces")
	push := flag.String("push", "", "repository to push the image to")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := r.prepare(flag.Args())
	switch {
	case err != nil:
	case flag.Arg(0) == "image":
		err = r.image(ctx, strings.Fields(*plugins), *push)
	case flag.Arg(0) == "archives":
		err = r.archives(strings.Fields(*plugins))
	default:
		err = fmt.Errorf("unknown command %q; use image or archives", flag.Arg(0))
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (r *release) prepare(args []string) error {
	if len(args) < 2 || r.version == "" {
		return errors.New("give -version, a command and at least one program; see -help")
	}
	for _, path := range args[1:] {
		system, arch, ok := strings.Cut(filepath.Base(filepath.Dir(path)), "_")
		if !ok {
			return fmt.Errorf("%s is not in a folder named for its platform, such as linux_amd64", path)
		}
		r.programs = append(r.programs, program{path: path, os: system, arch: arch})
	}
	return os.MkdirAll(r.out, 0o750)
}
