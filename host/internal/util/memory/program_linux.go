package memory

import (
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// PageOutProgram asks the kernel to reclaim the pages of the program's code and constants, and to read them
// again only as they are used. Starting the program touches most of them, though one command needs few.
//
// It is only advice, so it reports no error: Linux before 5.4 refuses it, and pages that another process uses stay.
func PageOutProgram() {
	self, _ := procfs.Self()
	program, _ := self.Executable()
	mappings, _ := self.ProcMaps()
	for _, m := range mappings {
		if m.Pathname == program && !m.Perms.Write {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_PAGEOUT)
		}
	}
}
