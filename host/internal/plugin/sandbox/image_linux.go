package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// On Linux an image is a file in memory, which each instance maps copy-on-write. The kernel gives an
// instance its own copy of a page at the first write, whether by the guest or by the host, and
// /proc/self/pagemap lists those copies. Every other page is the file's, which never changes.
//
// The copies stay in place and are overwritten. Dropping them would cost a page fault for each in
// the next call, which takes many times longer.

// The bits of an entry in pagemap; see proc_pid_pagemap(5).
const (
	pagePresent = 1 << 63
	pageSwapped = 1 << 62
	pageOfFile  = 1 << 61

	pagemapEntryBytes = 8
)

// isCopy reports whether the page with that entry may differ from its file.
func isCopy(entry uint64) bool {
	return entry&pageSwapped != 0 || entry&(pagePresent|pageOfFile) == pagePresent
}

// pagemap returns /proc/self/pagemap, or nil unless a trial shows that it reports a written page.
// A security policy may deny the file, and an emulator may lack it or describe other addresses.
var pagemap = sync.OnceValue(func() *os.File {
	file, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return nil
	}
	if !reportsWrites(file) {
		_ = file.Close() // It was only read.
		return nil
	}
	return file
})

func reportsWrites(pagemap *os.File) bool {
	page := os.Getpagesize()
	file, memory, err := mapNewFile(2*page, unix.MAP_PRIVATE)
	if err != nil {
		return false
	}
	defer file.Close()
	defer memory.free()
	memory[page] = 1
	var copies []int
	err = eachCopy(pagemap, memory, func(start, _ int) { copies = append(copies, start) })
	return err == nil && len(copies) == 1 && copies[0] == page
}

// eachCopy visits the pages of a private mapping that may differ from its file, or from zero if it
// has none.
func eachCopy(pagemap *os.File, memory []byte, visit func(start, end int)) error {
	var buffer [1024 * pagemapEntryBytes]byte
	page := os.Getpagesize()
	for start := 0; start < len(memory); {
		entries := buffer[:min(len(buffer), (len(memory)-start)/page*pagemapEntryBytes)]
		number := uintptr(unsafe.Pointer(&memory[start])) / uintptr(page)
		if _, err := pagemap.ReadAt(entries, int64(number)*pagemapEntryBytes); err != nil {
			return err
		}
		for ; len(entries) > 0; entries, start = entries[pagemapEntryBytes:], start+page {
			if isCopy(binary.NativeEndian.Uint64(entries)) {
				visit(start, start+page)
			}
		}
	}
	return nil
}

// mapNewFile makes a file of zeros in memory, and maps it.
func mapNewFile(size, flags int) (*os.File, region, error) {
	const name = "tack-snapshot"
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	var memory region
	err = file.Truncate(int64(size))
	if err == nil {
		memory, err = unix.Mmap(fd, 0, size, unix.PROT_READ|unix.PROT_WRITE, flags)
	}
	if err != nil {
		_ = file.Close() // Nothing is written to a disk.
		return nil, nil, err
	}
	return file, memory, nil
}

func reserveImage(size int) (region, *os.File, error) {
	if size == 0 || pagemap() == nil {
		memory, err := reserve(int64(size))
		return memory, nil, err
	}
	file, memory, err := mapNewFile(size, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, fmt.Errorf("make a snapshot of %d bytes: %w", size, err)
	}
	return memory, file, nil
}

// attach prepares an instance's memory for restore. After an error the memory can only be freed.
func (im *image) attach(memory region) error {
	if im.file == nil {
		return nil
	}
	memory = memory[:len(im.memory)]
	_, err := unix.MmapPtr(int(im.file.Fd()), 0, unsafe.Pointer(&memory[0]), uintptr(len(memory)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED|unix.MAP_NORESERVE)
	if err != nil {
		return fmt.Errorf("map the plugin's snapshot: %w", err)
	}
	return nil
}

// restore makes the start of memory equal to the image.
func (im *image) restore(memory region) {
	overwrite := func(start, end int) {
		for ; start < end; start += pageBytes {
			copy(memory[start:], im.page(start))
		}
	}
	if im.file == nil || eachCopy(pagemap(), memory[:len(im.memory)], overwrite) != nil {
		im.restoreAll(memory)
	}
}

// scrubRegion zeroes whole WebAssembly pages of a region, beyond any image. A page there that is
// neither present nor in swap has never been written.
func scrubRegion(memory region) {
	scrubPage := func(start, end int) { scrub(memory[start:end]) }
	if pagemap() == nil || eachCopy(pagemap(), memory, scrubPage) != nil {
		scrub(memory)
	}
}
