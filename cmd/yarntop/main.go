// Command yarntop watches a Hadoop YARN cluster, says why applications wait, and acts on it.
package main

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/yarntop/yarntop/cmd/internal/cli"
	"github.com/yarntop/yarntop/cmd/internal/termguard"
)

func main() {
	termguard.Restore()
	// A signal that was ignored at the start, as under nohup, stays ignored.
	endings := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, stop := signal.NotifyContext(context.Background(), append(endings, syscall.SIGTERM, syscall.SIGQUIT)...)
	code := cli.Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, LookupEnv: os.LookupEnv})
	stop()
	os.Exit(code)
}
