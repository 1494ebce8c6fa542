package main

import (
	"reflect"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/term"

	"github.com/yarntop/yarntop/fixtures/terminal"
)

// A terminal that answers nothing would hold the program up for five seconds if it were asked.
func TestStartingAsksTheTerminalNothing(t *testing.T) {
	screen := newOperator(t).open("--version").See("yarntop", "commit", ")\n")
	if text := strings.TrimSpace(screen.Screen()); screen.ExitCode() != 0 || screen.Written() != len(text)+len("\r\n") {
		t.Errorf("it wrote %d bytes for %q", screen.Written(), text)
	}
}

func TestTheTerminalIsRestoredOnEveryExit(t *testing.T) {
	signal := func(signal syscall.Signal) func(*terminal.Terminal) {
		return func(screen *terminal.Terminal) { _ = screen.Command.Process.Signal(signal) }
	}
	for name, leave := range map[string]func(*terminal.Terminal){
		"q": func(screen *terminal.Terminal) { screen.Type("q") }, "ctrl+c": func(screen *terminal.Terminal) { screen.Type("/x\x03") },
		"SIGTERM": signal(syscall.SIGTERM), "SIGHUP": signal(syscall.SIGHUP), "SIGINT": signal(syscall.SIGINT),
	} {
		o := newOperator(t)
		usual, _ := term.GetState(int(o.open("--version").TTY.Fd()))
		screen := o.open("--demo").See("nightly-etl")
		leave(screen)
		code := screen.Lose("nightly-etl").ExitCode()
		if after, err := term.GetState(int(screen.TTY.Fd())); code != 0 || screen.OnAltScreen() || err == nil && !reflect.DeepEqual(after, usual) {
			t.Errorf("after %s: exit %d, and the terminal is not as it was", name, code)
		}
	}
}

func TestInTheDemoKillingTheRightApplicationStartsAStuckOne(t *testing.T) {
	screen := newOperator(t, "NO_COLOR=1").open("--demo").See("▸!…0036", "waits: AM limit", "2 apps wait")
	screen.Type("\r").See("[x] Kill").Type("x").See("It should start nightly-etl").Type("y").See("✓ killed", "nightly-etl has started.")
}

func TestOnATerminalAKillAsks(t *testing.T) {
	o := newOperator(t)
	if code := o.open("--demo", "kill", "32").See("training", "[y/N]").Type("\r").See("cancelled").ExitCode(); code != 2 {
		t.Errorf("Enter alone exits %d", code)
	}
	o.open("--demo", "kill", "--user", "ml").See("Type 2 to go ahead").Type("y\r").See("cancelled")
	o.open("--demo", "kill", "32").See("[y/N]").Type("\x03").See("cancelled")
	o.open("--demo", "kill", "30").See("1  stop SPARK2_THRIFTSERVER on hn0.example").Type("1\r").See("Type thrift").Type("thrift\r").See("✓ stopped")
}
