// Command yarntop watches a Hadoop YARN cluster, says why applications wait, and acts on it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/yarntop/yarntop/cmd/internal/cli"
	"github.com/yarntop/yarntop/cmd/internal/termguard"
)

func main() {
	termguard.Restore()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	code := cli.Run(ctx, os.Args[1:], cli.System{In: os.Stdin, Out: os.Stdout, Err: os.Stderr, LookupEnv: os.LookupEnv})
	stop()
	os.Exit(code)
}
