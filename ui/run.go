// Package ui is the screen. It draws what ops has worked out and turns keys into plans.
package ui

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/paint"
)

// Options are the terminal, and the other clusters that can be switched to.
type Options struct {
	Terminal *paint.Terminal
	InTmux   bool
	Clusters []string
	Connect  func(name string) (*ops.Cluster, error)
}

// Run shows the screen until the user quits or the context ends. It returns the outcome of a change or a recording
// that was still under way, to be printed once the terminal is restored.
func Run(ctx context.Context, cluster *ops.Cluster, options Options) ([]draw.Line, error) {
	// The screen stays open for days on a head node, where memory is dearer than the collector's time.
	defer debug.SetGCPercent(debug.SetGCPercent(50))
	if err := options.Terminal.Take(); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, options)
	program := tea.NewProgram(m, tea.WithInput(options.Terminal.In), tea.WithoutRenderer(), tea.WithoutSignalHandler())
	m.start(cluster, program.Send)
	defer context.AfterFunc(ctx, program.Quit)()
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH, syscall.SIGCONT)
	defer signal.Stop(resized)
	m.width, m.height = options.Terminal.Size()
	go func() {
		for {
			select {
			case <-resized:
				width, height := options.Terminal.Size()
				program.Send(tea.WindowSizeMsg{Width: width, Height: height})
			case <-ctx.Done():
				return
			}
		}
	}()
	_, err := program.Run()
	options.Terminal.Release()
	cancel()
	m.unfinished.Wait()
	var farewell []draw.Line
	if dialog, ok := m.overlay.(*dialog); ok {
		farewell = dialog.farewell()
	}
	if m.recording != nil {
		farewell = append(farewell, draw.Line{m.recording.result})
	}
	return farewell, err
}
