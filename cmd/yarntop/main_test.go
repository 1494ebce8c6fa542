package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/fixtures/terminal"
)

var binary string

func TestMain(m *testing.M) {
	// CI points this at an installed one.
	if binary = os.Getenv("YARNTOP_BINARY"); binary != "" {
		os.Exit(m.Run())
	}
	folder, err := os.MkdirTemp("", "yarntop-test-")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(folder, "yarntop")
	build := exec.Command("go", "build", "-o", binary, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	code := 1
	if fmt.Print(string(output)); err == nil {
		code = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(code)
}

// operator runs the real binary with a home folder of their own and nothing else in the environment.
type operator struct {
	t           *testing.T
	home        string
	environment []string
}

func newOperator(t *testing.T, environment ...string) *operator {
	home := t.TempDir()
	return &operator{t, home, append([]string{"HOME=" + home, "TERM=xterm-256color", "HADOOP_USER_NAME=ops", "HADOOP_CONF_DIR=" + home, "PATH=" + os.Getenv("PATH")}, environment...)}
}

func (o *operator) command(arguments ...string) *exec.Cmd {
	command := exec.Command(binary, arguments...)
	command.Env, command.Dir = o.environment, o.home
	return command
}

// open runs it on a terminal of 80 by 24.
func (o *operator) open(arguments ...string) *terminal.Terminal {
	return terminal.Start(o.t, o.command(arguments...), 80, 24)
}

// try runs it with pipes.
func (o *operator) try(arguments ...string) (stdout, stderr string, code int) {
	var out, errors bytes.Buffer
	command := o.command(arguments...)
	command.Stdout, command.Stderr = &out, &errors
	_ = command.Run()
	return out.String(), errors.String(), command.ProcessState.ExitCode()
}

// expect runs it, checks the exit code and that the texts are among its output, and returns its standard output.
func (o *operator) expect(code int, line string, texts ...string) string {
	o.t.Helper()
	stdout, stderr, got := o.try(strings.Fields(line)...)
	for _, text := range texts {
		if !strings.Contains(stdout+stderr, text) {
			o.t.Fatalf("yarntop %s did not say %q:\n%s%s", line, text, stdout, stderr)
		}
	}
	if got != code {
		o.t.Fatalf("yarntop %s exited %d, not %d:\n%s%s", line, got, code, stdout, stderr)
	}
	return stdout
}

func decoded[T any](o *operator, line string) (value T) {
	o.t.Helper()
	if err := json.Unmarshal([]byte(o.expect(0, line+" --json")), &value); err != nil {
		o.t.Fatal(err)
	}
	return value
}

func (o *operator) write(name, content string) string {
	o.t.Helper()
	path := filepath.Join(o.home, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		o.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		o.t.Fatal(err)
	}
	return path
}

func (o *operator) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(o.home, name))
	return string(content)
}

type listedApp struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Queue       string `json:"queue"`
	State       string `json:"state"`
	FinalStatus string `json:"finalStatus"`
	MemoryMB    *int64 `json:"memoryMB"`
	Containers  *int64 `json:"containers"`
}

// app is one application as `apps` lists it.
func (o *operator) app(id string) listedApp {
	o.t.Helper()
	for _, app := range decoded[[]listedApp](o, "apps --state ALL") {
		if app.ID == id {
			return app
		}
	}
	o.t.Fatalf("%s is not listed", id)
	return listedApp{}
}

func gunzipped(t *testing.T, content string) string {
	t.Helper()
	reader, err := gzip.NewReader(strings.NewReader(content))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(reader)
	return string(text)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// peakMB is the most memory that a command had resident. Linux counts what the test itself held when it started the command too.
func peakMB(command *exec.Cmd) int64 {
	peak := command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak >> 20
	}
	return peak >> 10
}
