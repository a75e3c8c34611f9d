package meter

const header = "\x00asm\x01\x00\x00\x00"

const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
)

// Kinds of import and export.
const (
	kindFunction = 0
	kindGlobal   = 3
)

const (
	typeI32       = 0x7f
	typeF64       = 0x7c
	typeFuncref   = 0x70
	typeExternref = 0x6f
	typeFunction  = 0x60
	typeEmpty     = 0x40
)

var typeNames = [256]string{
	typeI32: "i32", 0x7e: "i64", 0x7d: "f32", typeF64: "f64", 0x7b: "v128",
	typeFuncref: "funcref", typeExternref: "externref",
}

const (
	opUnreachable   = 0x00
	opNop           = 0x01
	opBlock         = 0x02
	opLoop          = 0x03
	opIf            = 0x04
	opElse          = 0x05
	opEnd           = 0x0b
	opBr            = 0x0c
	opBrIf          = 0x0d
	opBrTable       = 0x0e
	opReturn        = 0x0f
	opCall          = 0x10
	opCallIndirect  = 0x11
	opDrop          = 0x1a
	opSelect        = 0x1b
	opTypedSelect   = 0x1c
	opLocalGet      = 0x20
	opLocalSet      = 0x21
	opLocalTee      = 0x22
	opGlobalGet     = 0x23
	opGlobalSet     = 0x24
	opTableGet      = 0x25
	opTableSet      = 0x26
	opFirstLoad     = 0x28
	opI32Load8U     = 0x2d
	opFirstStore    = 0x36
	opLastStore     = 0x3e
	opMemorySize    = 0x3f
	opMemoryGrow    = 0x40
	opI32Const      = 0x41
	opI64Const      = 0x42
	opF32Const      = 0x43
	opF64Const      = 0x44
	opFirstNumeric  = 0x45
	opI32Eqz        = 0x45
	opI32Eq         = 0x46
	opI32GeS        = 0x4e
	opI64Eqz        = 0x50
	opI64Eq         = 0x51
	opI64Ne         = 0x52
	opI32Add        = 0x6a
	opI32Sub        = 0x6b
	opI32ShrU       = 0x76
	opI64Add        = 0x7c
	opI64Sub        = 0x7d
	opI32WrapI64    = 0xa7
	opI64ExtendI32U = 0xad
	opLastNumeric   = 0xc4
	opRefNull       = 0xd0
	opRefIsNull     = 0xd1
	opRefFunc       = 0xd2
	prefixMisc      = 0xfc
	prefixVector    = 0xfd
)

// Opcodes with a prefix carry it in their high byte.
const (
	opFirstTruncSat = 0xfc00
	opLastTruncSat  = 0xfc07
	opMemoryInit    = 0xfc08
	opDataDrop      = 0xfc09
	opMemoryCopy    = 0xfc0a
	opMemoryFill    = 0xfc0b
	opTableInit     = 0xfc0c
	opElemDrop      = 0xfc0d
	opTableCopy     = 0xfc0e
	opTableGrow     = 0xfc0f
	opTableSize     = 0xfc10
	opTableFill     = 0xfc11

	opFirstVector     = 0xfd00
	opVectorStore     = 0xfd0b
	opVectorConst     = 0xfd0c
	opVectorShuffle   = 0xfd0d
	opFirstLane       = 0xfd15
	opLastLane        = 0xfd22
	opFirstLaneAccess = 0xfd54
	opLastLaneAccess  = 0xfd5b
	opLastZeroLoad    = 0xfd5d
)

// The rewriter puts these in place of other instructions, and writes each as two.
const (
	opDropBr     = 0x100 + iota // drop, br
	opIfElse                    // if, else
	opI64NotZero                // i64.const 0, i64.ne
)

// accessesMemory reports whether op is a load or a store.
func accessesMemory(op uint16) bool {
	return opFirstLoad <= op && op <= opLastStore ||
		opFirstVector <= op && op <= opVectorStore ||
		opFirstLaneAccess <= op && op <= opLastZeroLoad
}

// isBulk reports whether op takes time in proportion to its last operand.
func isBulk(op uint16) bool {
	switch op {
	case opMemoryInit, opMemoryCopy, opMemoryFill, opTableInit, opTableCopy, opTableFill:
		return true
	}
	return false
}

// isBinary reports whether op turns two numbers into one.
func isBinary(op uint16) bool {
	return 0x46 <= op && op <= 0x66 && op != 0x50 || // comparisons
		0x6a <= op && op <= 0x78 || 0x7c <= op && op <= 0x8a || // i32, i64
		0x92 <= op && op <= 0x98 || 0xa0 <= op && op <= 0xa6 // f32, f64
}

// isChecked reports whether op is arithmetic that must test its operands first.
func isChecked(op uint16) bool {
	return 0x6d <= op && op <= 0x70 || 0x7f <= op && op <= 0x82 || // division
		0xa8 <= op && op <= 0xb1 && op != 0xac && op != 0xad || // float to integer
		opFirstTruncSat <= op && op <= opLastTruncSat
}
