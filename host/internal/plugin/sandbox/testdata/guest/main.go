//go:build wasip1

// Command guest is a plugin for the sandbox's tests, written with nothing but
// the stock Extism PDK.
package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/extism/go-pdk"
)

func main() {}

var (
	started = time.Now()
	calls   int
	kept    [][]byte
)

func init() { pdk.SetVar("greeting", []byte("hello")) }

type item struct {
	Name   string            `json:"name"`
	Ready  bool              `json:"ready"`
	Labels map[string]string `json:"labels"`
}

// pick does what a real plugin does: JSON in, a sort, JSON out.
//
//go:wasmexport pick
func pick() int32 {
	var items []item
	if err := pdk.InputJSON(&items); err != nil {
		pdk.SetError(err)
		return 1
	}
	slices.SortStableFunc(items, func(a, b item) int { return strings.Compare(a.Labels["zone"], b.Labels["zone"]) })
	names := []string{}
	for _, it := range items {
		if it.Ready {
			names = append(names, it.Name)
		}
	}
	if err := pdk.OutputJSON(names); err != nil {
		pdk.SetError(err)
		return 1
	}
	return 0
}

// act does what its input says.
//
//go:wasmexport act
func act() int32 {
	switch pdk.InputString() {
	case "remember":
		calls++
		pdk.OutputString(fmt.Sprintf("%d %s %q", calls, pdk.GetVar("greeting"), pdk.GetVar("note")))
		pdk.SetVar("note", []byte("seen"))
		pdk.RemoveVar("greeting")
	case "clock":
		pdk.OutputString(fmt.Sprint(time.Now().UTC().Format(time.RFC3339Nano), " ", time.Since(started) >= 0))
	case "dice":
		var order []int
		for key := range map[int]bool{1: true, 2: true, 3: true, 4: true, 5: true, 6: true} {
			order = append(order, key)
		}
		pdk.OutputString(fmt.Sprint(rand.Text(), mathrand.Int64(), order))
	case "look around":
		_, readErr := os.ReadFile("/data")
		_, configured := pdk.GetConfig("key")
		pdk.OutputString(fmt.Sprint(len(os.Environ()), readErr != nil, configured))
	case "talk":
		pdk.Log(pdk.LogDebug, "two\nlines")
		fmt.Print("\x1b[2Jout\r\n")
		fmt.Fprint(os.Stderr, "unfinished")
	case "collect":
		done := make(chan int)
		go func() {
			for range 200 {
				kept = append(kept[:0], make([]byte, 256<<10))
			}
			runtime.GC()
			done <- depth(20_000)
		}()
		pdk.OutputString(fmt.Sprint(<-done))
	case "refuse":
		pdk.SetError(errors.New("no zone\nlabel"))
		return 1
	case "panic":
		panic("the sky fell")
	case "panic after a flood":
		fmt.Print(strings.Repeat("chatter\n", 20_000))
		var m map[int]int
		m[0]++
	case "exit":
		os.Exit(3)
	case "sleep":
		time.Sleep(time.Minute)
	case "deadlock":
		select {}
	case "fetch":
		pdk.NewHTTPRequest(pdk.MethodGet, "http://plugin.invalid").Send()
	case "spin":
		for {
			calls++
		}
	case "recurse":
		depth(-1)
	case "hoard":
		for {
			kept = append(kept, slices.Repeat([]byte{1}, 1<<20))
		}
	}
	return 0
}

func depth(n int) int {
	if n == 0 {
		return 0
	}
	return depth(n-1) + 1
}

var buffer []byte

//go:wasmexport buffer
func makeBuffer(size int32) unsafe.Pointer {
	buffer = make([]byte, size)
	return unsafe.Pointer(unsafe.SliceData(buffer))
}

// reverse uses the direct convention.
//
//go:wasmexport reverse
func reverse() int64 {
	if len(buffer) == 0 {
		pdk.SetErrorString("nothing to reverse")
		return -1
	}
	slices.Reverse(buffer)
	return int64(uintptr(unsafe.Pointer(&buffer[0])))<<32 | int64(len(buffer))
}
