// Package plain makes text that other people wrote safe to show on a terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Line returns text as one line, without escape sequences, control characters or reordering marks.
func Line(text string) string {
	if !strings.ContainsFunc(text, Unsafe) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) && Unsafe(r):
			return ' '
		case Unsafe(r):
			return -1
		}
		return r
	}, ansi.Strip(strings.ToValidUTF8(text, "\uFFFD")))
}

// Lines is Line for each line of a longer text.
func Lines(text string) []string {
	var lines []string
	for line := range strings.Lines(strings.TrimRight(text, "\r\n ")) {
		lines = append(lines, Line(strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")))
	}
	return lines
}

// ShellWord quotes text so that a POSIX shell reads it as one word.
func ShellWord(text string) string {
	special := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:=@,", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(Line(text), "'", `'\''`) + "'"
}

// Unsafe reports whether a character could make a terminal do something other than show it.
func Unsafe(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' '
	}
	return r == unicode.ReplacementChar || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
