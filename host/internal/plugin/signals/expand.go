package signals

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"tack.dev/tack/abi"
)

var (
	// token finds, outside strings, each comment, each string with the regular
	// expression operator before it if there is one, and each variable.
	token = regexp.MustCompile(`(?s)#[^\n]*|(?:[=!]~(?:\s|#[^\n]*\n)*)?` +
		`("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`|" + variablePattern + `)`)
	variable = regexp.MustCompile(variablePattern)
)

const variablePattern = `\$\w+|\$\{\w+\}`

// expand replaces a query's variables with a workload's values, escaped so that each value matches
// only itself. Inside a string, a value is escaped for that string. Outside, it becomes a string.
// After =~ or !~ it is also escaped as a regular expression. Any other $word is left alone, because
// label_replace has variables of its own.
func expand(query string, w abi.Workload) (expanded string, err error) {
	values := map[string]string{"namespace": w.Namespace, "name": w.Name, "revision": w.Revision}
	expanded = token.ReplaceAllStringFunc(query, func(match string) string {
		operand := token.FindStringSubmatch(match)[1]
		operator := strings.TrimSuffix(match, operand)
		return operator + variable.ReplaceAllStringFunc(operand, func(name string) string {
			value, known := values[strings.Trim(name, "${}")]
			if !known {
				return name
			}
			if operator != "" {
				value = regexp.QuoteMeta(value)
			}
			quoted := strconv.Quote(value)
			switch inner := quoted[1 : len(quoted)-1]; operand[0] {
			case '"':
				return inner
			case '\'':
				return strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(inner)
			case '`':
				if strings.Contains(value, "`") {
					err = fmt.Errorf("%s cannot stand between backticks; use double quotes", name)
				}
				return value
			}
			return quoted
		})
	})
	return expanded, err
}
