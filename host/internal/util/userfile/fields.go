package userfile

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// fieldsOf returns the types of a struct's fields by their names in JSON.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields, own := map[string]reflect.Type{}, map[string]reflect.Type{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		inner := field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case name == "" && field.Anonymous && inner.Kind() == reflect.Struct:
			maps.Copy(fields, fieldsOf(inner))
		case name != "-" && field.IsExported():
			own[cmp.Or(name, field.Name)] = field.Type
		}
	}
	maps.Copy(fields, own) // which hide embedded ones
	return fields
}

// suggest ends a message about an unknown field with the likeliest spelling,
// or else with all the fields.
func suggest(name string, fields map[string]reflect.Type) string {
	known := slices.Sorted(maps.Keys(fields))
	best, least := "", min(3, len(name)/2+1)
	for _, candidate := range known {
		if d := distance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	if best != "" {
		return fmt.Sprintf("; did you mean %q?", best)
	}
	return "; the fields are " + strings.Join(known, ", ")
}

// distance counts the bytes to add, drop or change to turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			change := diagonal
			if a[i] != b[j] {
				change++
			}
			diagonal, row[j+1] = row[j+1], min(change, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
