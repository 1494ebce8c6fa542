package paint

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/yarntop/yarntop/ui/draw"
)

// Without wrapping, a line that a terminal finds wider than we did cannot push the others down.
const (
	screenModes = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap + ansi.SetModeBracketedPaste
	shellModes  = ansi.ResetModeBracketedPaste + ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor
)

// Terminal switches a terminal between the shell's modes and the screen's. It writes nothing while the shell has it.
type Terminal struct {
	In, Out *os.File
	Theme   *draw.Theme

	lock    sync.Mutex
	before  *term.State
	painter Painter
}

// Take puts the terminal in raw mode, on its alternate screen.
func (t *Terminal) Take() (err error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.before, err = t.enter()
	return err
}

func (t *Terminal) enter() (before *term.State, err error) {
	t.painter = Painter{Out: t.Out, Theme: t.Theme}
	if before, err = term.MakeRaw(int(t.In.Fd())); err == nil {
		_, err = io.WriteString(t.Out, screenModes)
	}
	return before, err
}

// whileTaken drops errors, since a terminal that has gone ends the program by its hangup.
func (t *Terminal) whileTaken(write func() error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.before != nil {
		_ = write()
	}
}

// Release undoes Take.
func (t *Terminal) Release() {
	t.whileTaken(func() error {
		_, err := io.WriteString(t.Out, shellModes)
		err, t.before = errors.Join(err, term.Restore(int(t.In.Fd()), t.before)), nil
		return err
	})
}

// ReleaseOnPanic, when deferred, lets the report of a panic reach the shell's screen.
func (t *Terminal) ReleaseOnPanic() {
	if cause := recover(); cause != nil {
		t.Release()
		panic(cause)
	}
}

// Paint shows a frame.
func (t *Terminal) Paint(frame []draw.Line, width int) {
	t.whileTaken(func() error { return t.painter.Paint(frame, width) })
}

// Reset sets the modes again and has the next frame written whole, for when something else has used the terminal.
func (t *Terminal) Reset() {
	t.whileTaken(func() error {
		_, err := t.enter()
		return err
	})
}

// Copy asks the user's own terminal to put text on the clipboard.
func (t *Terminal) Copy(text string) {
	t.whileTaken(func() error {
		_, err := io.WriteString(t.Out, ansi.SetSystemClipboard(text))
		return err
	})
}

// Suspend hands the terminal to the shell until the job is brought back.
func (t *Terminal) Suspend(ctx context.Context) error {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	t.Release()
	if syscall.Kill(0, syscall.SIGTSTP) == nil {
		// With no shell to bring it back, the job is not stopped and nothing continues it.
		select {
		case <-continued:
		case <-time.After(time.Second):
		}
	}
	// A job that is continued only to be ended is in the background, where taking the terminal would stop it again.
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(50 * time.Millisecond):
		return t.Take()
	}
}

// Size is the terminal's columns and rows, or the usual ones where it does not say.
func (t *Terminal) Size() (width, height int) {
	width, height, _ = term.GetSize(int(t.Out.Fd()))
	return cmp.Or(width, 80), cmp.Or(height, 24)
}
