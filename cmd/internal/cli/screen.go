package cli

import (
	"context"
	"errors"
	"os"

	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/ui/paint"
)

func (p *program) screen(ctx context.Context) error {
	cluster, err := p.connect(ctx, p.flags)
	if err != nil {
		return err
	}
	if p.flags.json || !p.out.Terminal || !output.IsTerminal(p.In) || p.getenv("TERM") == "dumb" {
		return errors.New("the screen needs a terminal; `yarntop status` and `yarntop apps` work without one, and take --json")
	}
	file, err := config.Load(p.configPath())
	if err != nil {
		return err
	}
	p.onScreen = true
	farewell, err := ui.Run(ctx, cluster, ui.Options{
		Terminal: &paint.Terminal{In: p.In.(*os.File), Out: p.Out.(*os.File), Theme: p.out.Theme},
		InTmux:   p.getenv("TMUX") != "", Clusters: file.Names(),
		Connect: func(name string) (*ops.Cluster, error) {
			// Addresses and logins on the command line were meant for the first cluster alone.
			return p.connect(ctx, globalFlags{name: name, general: p.flags.general, Cluster: config.Cluster{ReadOnly: p.flags.ReadOnly}})
		},
	})
	return errors.Join(err, p.out.Lines(farewell...))
}
