// Package ui is the screen. It draws what ops has worked out and turns keys into plans.
package ui

import (
	"context"
	"io"
	"runtime/debug"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
)

// framesPerSecond is half the default, since the renderer wakes this often even when nothing changes.
const framesPerSecond = 30

// Options are the terminal, and the other clusters that can be switched to.
type Options struct {
	In       io.Reader
	Out      io.Writer
	Theme    *draw.Theme
	InTmux   bool
	Clusters []string
	Connect  func(name string) (*ops.Cluster, error)
}

// Run shows the screen until the user quits or the context ends. It returns the outcome of a change
// that was still under way, to be printed once the terminal is restored.
func Run(ctx context.Context, cluster *ops.Cluster, options Options) ([]draw.Line, error) {
	// The screen stays open for days on a head node, where memory is dearer than the collector's time.
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var program *tea.Program
	m := newModel(ctx, options, func(message tea.Msg) { program.Send(message) })
	m.attach(cluster)
	program = tea.NewProgram(m, tea.WithInput(options.In), tea.WithOutput(options.Out), tea.WithAltScreen(),
		tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())
	defer context.AfterFunc(ctx, program.Quit)()
	_, err := program.Run()
	cancel()
	m.unfinished.Wait()
	if dialog, ok := m.overlay.(*dialog); ok {
		return dialog.farewell(), err
	}
	return nil, err
}
