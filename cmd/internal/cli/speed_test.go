package cli

import (
	"fmt"
	"io"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarntop/yarntop/fixtures/demo"
)

// BenchmarkCommand runs each reading command whole, with the fake server's own time.
func BenchmarkCommand(b *testing.B) {
	for _, c := range demo.Crowds {
		server, home := httptest.NewServer(c.Build(c.Apps).Handler()), b.TempDir()
		environment := map[string]string{"HOME": home, "YARNTOP_RM": server.URL}
		system := System{In: strings.NewReader(""), Out: io.Discard, Err: io.Discard, LookupEnv: func(name string) (string, bool) {
			value, set := environment[name]
			return value, set
		}}
		queue, recordings := c.Queue, 0
		for _, line := range []string{"apps", "check", "queues", "nodes", "size --queue " + queue, fmt.Sprint("why ", c.Apps/2), "logs 1", "record -o FILE", "status --replay FILE"} {
			name, _, _ := strings.Cut(strings.TrimPrefix(line, "status --"), " ")
			b.Run(fmt.Sprint(c.Shape, "/", c.Apps, "/", name), func(b *testing.B) {
				for b.Loop() {
					if name == "record" {
						recordings++
					}
					arguments := strings.Fields(strings.Replace(line, "FILE", filepath.Join(home, fmt.Sprint(recordings)), 1))
					if code := Run(b.Context(), arguments, system); code != 0 && name != "check" {
						b.Fatalf("%s exits %d", line, code)
					}
				}
			})
		}
		server.Close()
	}
}
