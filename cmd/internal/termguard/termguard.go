// Package termguard keeps Bubble Tea from asking the terminal for its background colour while it is imported,
// which costs five seconds on a terminal that does not answer.
//
// It must import nothing but os: that is what makes its init run first.
package termguard

import "os"

var term, wasSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// Restore puts TERM back. The main function calls it first.
func Restore() {
	if wasSet {
		_ = os.Setenv("TERM", term)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
