package sandbox

import "encoding/binary"

// extismFunctions is extism:host/env. As on other hosts, logging and the
// functions for variables and configuration free the blocks that they are given.
var extismFunctions = map[string]*hostFunction{
	"input_length": {"", i64, func(inst *instance, stack []uint64) {
		stack[0] = uint64(len(inst.input))
	}},
	"input_load_u8": {i64, i32, func(inst *instance, stack []uint64) {
		stack[0] = uint64(inst.inputRange(stack[0], 1)[0])
	}},
	"input_load_u64": {i64, i64, func(inst *instance, stack []uint64) {
		stack[0] = binary.LittleEndian.Uint64(inst.inputRange(stack[0], 8))
	}},
	"input_offset": {"", i64, func(inst *instance, stack []uint64) {
		if inst.inputHandle == 0 {
			inst.inputHandle = inst.allocateCopy(inst.input)
		}
		stack[0] = inst.inputHandle
	}},

	"alloc": {i64, i64, func(inst *instance, stack []uint64) { stack[0] = inst.allocate(stack[0]) }},
	"free":  {i64, "", func(inst *instance, stack []uint64) { inst.blocks.free(stack[0]) }},

	"length":        blockLength,
	"length_unsafe": blockLength,

	"load_u8": {i64, i32, func(inst *instance, stack []uint64) {
		stack[0] = uint64(inst.blockRange(stack[0], 1)[0])
	}},
	"load_u64": {i64, i64, func(inst *instance, stack []uint64) {
		stack[0] = binary.LittleEndian.Uint64(inst.blockRange(stack[0], 8))
	}},
	"store_u8": {i64 + i32, "", func(inst *instance, stack []uint64) {
		inst.blockRange(stack[0], 1)[0] = byte(stack[1])
	}},
	"store_u64": {i64 + i64, "", func(inst *instance, stack []uint64) {
		binary.LittleEndian.PutUint64(inst.blockRange(stack[0], 8), stack[1])
	}},

	"output_set": {i64 + i64, "", func(inst *instance, stack []uint64) {
		switch address, length := stack[0], stack[1]; {
		case length > MaxOutputBytes:
			inst.stop(outputTooLarge())
		case length == 0:
			inst.output = nil
		default:
			inst.output = inst.blockRange(address, length)
		}
	}},
	"error_set": {i64, "", func(inst *instance, stack []uint64) {
		inst.refusal = prefix(inst.block(stack[0]), MaxMessageBytes)
	}},

	// There is no configuration: settings come with the request.
	"config_get": {i64, i64, func(inst *instance, stack []uint64) {
		inst.block(stack[0])
		inst.blocks.free(stack[0])
		stack[0] = 0
	}},
	"var_get": {i64, i64, func(inst *instance, stack []uint64) {
		name := stack[0]
		stack[0] = inst.allocateCopy(inst.variables.values[string(inst.block(name))])
		inst.blocks.free(name)
	}},
	"var_set": {i64 + i64, "", func(inst *instance, stack []uint64) {
		inst.setVariable(inst.block(stack[0]), inst.block(stack[1]))
		inst.blocks.free(stack[0])
		inst.blocks.free(stack[1])
	}},

	"http_request": {i64 + i64, i64, func(inst *instance, _ []uint64) {
		inst.stop(failure(KindTrap, "the plugin called http_request, but plugins have no network"))
	}},
	"http_status_code": {"", i32, returnZero},
	"http_headers":     {"", i64, returnZero},

	// Zero is trace. The level is fixed, so a guest acts the same whoever listens.
	"get_log_level": {"", i32, returnZero},
	"log_trace":     logAt(LevelTrace),
	"log_debug":     logAt(LevelDebug),
	"log_info":      logAt(LevelInfo),
	"log_warn":      logAt(LevelWarn),
	"log_error":     logAt(LevelError),
}

var blockLength = &hostFunction{i64, i64, func(inst *instance, stack []uint64) {
	stack[0] = inst.blocks.length(stack[0])
}}

func returnZero(_ *instance, stack []uint64) { stack[0] = 0 }

func logAt(level string) *hostFunction {
	return &hostFunction{i64, "", func(inst *instance, stack []uint64) {
		inst.console.log(level, inst.block(stack[0]))
		inst.blocks.free(stack[0])
	}}
}

func (inst *instance) inputRange(offset, length uint64) []byte {
	if total := uint64(len(inst.input)); offset > total || length > total-offset {
		inst.stop(failure(KindTrap, "the plugin read past the end of its input"))
	}
	return inst.input[offset:]
}
