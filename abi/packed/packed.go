// Package packed is the fast wire form of the ABI. It is private to the SDK and the host: its Go
// API may change in any release, and plugins should not import it. The encoding itself is stable,
// because compiled plugins depend on it.
//
// Parsing JSON inside WebAssembly costs about a hundred times as much as the
// decision that follows. So a message is a table that is stored by column:
//
//	table  = rows:u32 column*
//	column = tag:u8 length:u32 payload
//
// Numbers are little-endian. A request is one byte for the hook and a table of
// one row, in which a list such as the items is a column that holds a table. A
// response is a table of one row.
//
// A reader skips the tags that it does not know, and a column that is missing
// is all zero. Fields can therefore be added under new tags; any other change
// needs new export names.
package packed

import (
	"errors"
	"fmt"
	"slices"

	"tack.dev/tack/abi"
)

// The exports of a module that speaks this form.
const (
	// ExportBuffer takes a request's size and returns where to put it.
	ExportBuffer = "tack_packed_v1_buffer"
	// ExportDecide answers the request in the buffer. It returns the response's
	// address in the high 32 bits and its length in the low, or a negative
	// number after setting Extism's error text.
	ExportDecide = "tack_packed_v1_decide"
)

// hooks is indexed by a hook's number on the wire.
var hooks = abi.Hooks()

// AppendRequest appends req to dst with only the labels, annotations and
// conditions that wants asks for. Like JSON, it replaces bytes that are not UTF-8;
// times lose their zone. Equal requests give equal bytes.
func AppendRequest(dst []byte, req abi.Request, wants *abi.Description) []byte {
	e := &encoder{out: append(dst, byte(slices.Index(hooks, req.Hook()))), wants: wants, repair: true}
	e.table(1, 0, func() { request(e, req) })
	return e.out
}

// DecodeRequest is the reverse of AppendRequest. Items with equal labels share
// one map, and times are in UTC.
func DecodeRequest(data []byte) (abi.Request, error) { return DecodeRequestFor(data, &everything) }

// DecodeRequestFor is DecodeRequest for a plugin with that description. The keys
// that it lists are used in the maps instead of copies: WebAssembly compares
// strings byte by byte, unless they are at the same address.
func DecodeRequestFor(data []byte, wants *abi.Description) (abi.Request, error) {
	if len(data) == 0 || int(data[0]) >= len(hooks) {
		return nil, errors.New("packed request names no known hook")
	}
	req := hooks[data[0]].NewRequest()
	d := &decoder{wants: wants}
	d.record(data[1:], func() { request(d, req) })
	if d.err != nil {
		return nil, fmt.Errorf("packed request: %w", d.err)
	}
	return req, nil
}

// AppendResponse appends resp to dst.
func AppendResponse(dst []byte, resp abi.Response) []byte {
	e := &encoder{out: dst}
	e.table(1, 0, func() { response(e, resp) })
	return e.out
}

// DecodeResponse fills the empty resp from data, which need not be trusted: it
// allocates no more than a small multiple of its length. Like JSON, it replaces
// bytes that are not UTF-8.
func DecodeResponse(data []byte, resp abi.Response) error {
	d := &decoder{wants: &everything, repair: true}
	d.record(data, func() { response(d, resp) })
	return d.err
}
