package plain

import (
	"os/exec"
	"strings"
	"testing"
)

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[31mred\x1b[0m": "ared", "\x1b]52;c;aGk=\x07x": "x", "a\tb\r\nc": "a b  c", "月次 🚀": "月次 🚀", "a\u202eb\u009b": "ab", "caf\xe9": "caf",
	} {
		if got := Line(text); got != want {
			t.Errorf("%q became %q, not %q", text, got, want)
		}
	}
}

func TestShellWordStaysOneWord(t *testing.T) {
	const text = `it's $(echo no) "a" queue; *`
	if got, err := exec.Command("sh", "-c", "printf %s "+ShellWord(text)).Output(); err != nil || string(got) != text {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzLine(f *testing.F) {
	f.Add("\x1bP\x1b\\\x9b")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Line(text); strings.ContainsFunc(got, Unsafe) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
