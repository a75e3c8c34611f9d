package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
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

// reportsWrites tries both kinds of mapping that an instance's memory is made of.
func reportsWrites(pagemap *os.File) bool {
	page := os.Getpagesize()
	file, ofFile, err := mapNewFile(3*page, unix.MAP_PRIVATE)
	if err != nil {
		return false
	}
	defer file.Close()
	defer ofFile.free()
	anonymous, err := reserve(int64(3 * page))
	if err != nil {
		return false
	}
	defer anonymous.free()

	copiesAfterWrites := func(memory region) (copies []int) {
		// The second page is written at once, and the third after it was read.
		memory[page] = 1
		if isZero(memory[2*page:][:pageBytes]) {
			memory[2*page] = 1
		}
		if eachCopy(pagemap, memory, func(start, _ int) { copies = append(copies, start/page) }) != nil {
			return nil
		}
		return copies
	}
	// An anonymous page may be present without a write, as part of a huge page.
	grown := slices.DeleteFunc(copiesAfterWrites(anonymous), func(number int) bool { return number == 0 })
	return slices.Equal(copiesAfterWrites(ofFile), []int{1, 2}) && slices.Equal(grown, []int{1, 2})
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

// reserveImage does without a file if the process may not have another, or one of that size.
func reserveImage(size int) (region, *os.File, error) {
	if size > 0 && pagemap() != nil {
		if file, memory, err := mapNewFile(size, unix.MAP_SHARED); err == nil {
			return memory, file, nil
		}
	}
	memory, err := reserve(int64(size))
	return memory, nil, err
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
