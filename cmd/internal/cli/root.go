// Package cli is yarntop's command line: flags, wiring, output and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/ui/ops"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

// System is all that the program takes from its process.
type System struct {
	In        io.Reader
	Out, Err  io.Writer
	LookupEnv func(string) (string, bool)
}

func (s System) getenv(name string) string {
	value, _ := s.LookupEnv(name)
	return value
}

// The exit codes of every command but check, which has Nagios's.
const (
	exitFailure    = 1
	exitCancelled  = 2
	exitNotReached = 3
	exitLogin      = 4
)

// exitCode is an error whose message has been given already.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

var errCancelled = errors.New("cancelled: nothing was changed")

// program is one run.
type program struct {
	System
	out, err *output.Printer
	flags    globalFlags
	// mayAskPassword is set while a missing password is worth a prompt, and the terminal is free for one.
	mayAskPassword bool
	onScreen       bool
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, arguments []string, system System) int {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p := &program{System: system, out: output.New(system.Out, system.getenv), err: output.New(system.Err, system.getenv)}
	root := p.rootCommand()
	root.SetArgs(append([]string{}, arguments...))
	command, err := root.ExecuteContextC(ctx)
	if code, told := errors.AsType[exitCode](err); told || err == nil {
		return int(code)
	}
	if command.Name() == "check" {
		return p.unknown(err)
	}
	if errors.Is(err, context.Canceled) {
		err = errCancelled
	}
	p.err.Say("yarntop: %v", err)
	switch {
	case errors.Is(err, errCancelled):
		return exitCancelled
	case errors.As(err, new(*transport.AuthError)), transport.Status(err) == 401:
		return exitLogin
	}
	return exitFailure
}

// Command is the tree of commands, for generating documentation.
func Command() *cobra.Command { return (&program{}).rootCommand() }

// Commands yields all that are below a command, each before its own.
func Commands(parent *cobra.Command) iter.Seq[*cobra.Command] {
	return func(yield func(*cobra.Command) bool) {
		for _, command := range parent.Commands() {
			for _, member := range slices.AppendSeq([]*cobra.Command{command}, Commands(command)) {
				if !yield(member) {
					return
				}
			}
		}
	}
}

func (p *program) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "yarntop",
		Short: "Watch a YARN cluster, see why applications wait, and act on it",
		Long: "Watch a YARN cluster, see why applications wait, and act on it.\n\n" +
			"With no command it opens the screen. On a head node it needs no flags; elsewhere give --rm, or try --demo.",
		Version: version(), SilenceErrors: true, SilenceUsage: true, SuggestionsMinimumDistance: 2,
		Args: noArguments, RunE: func(command *cobra.Command, _ []string) error { return p.screen(command.Context()) },
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return refuseEmptyFlags(command) },
	}
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	root.SetVersionTemplate("yarntop {{.Version}}\n")
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, command.CommandPath())
	})
	p.flags.register(root.PersistentFlags())
	root.AddCommand(
		p.statusCommand(), p.checkCommand(), p.appsCommand(), p.queuesCommand(), p.nodesCommand(), p.usersCommand(),
		p.whyCommand(), p.sizeCommand(), p.killCommand(), p.moveCommand(), p.logsCommand(), p.thriftCommand(),
		p.jupyterCommand(), p.defaultsCommand(), p.sessionsCommand(), p.linksCommand(), p.recordCommand(), configHelp(),
	)
	return root
}

func noArguments(command *cobra.Command, arguments []string) error {
	if len(arguments) == 0 {
		return nil
	}
	if similar := command.SuggestionsFor(arguments[0]); len(similar) > 0 {
		return fmt.Errorf("there is no command %q; did you mean %s?", arguments[0], strings.Join(similar, " or "))
	}
	return fmt.Errorf("%q is not expected here; see `%s --help`", arguments[0], command.CommandPath())
}

// connected makes a command that needs a cluster. It takes no arguments unless its Args is changed.
func (p *program) connected(use, short string, run func(ctx context.Context, cluster *ops.Cluster, arguments []string) error) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: noArguments, RunE: func(command *cobra.Command, arguments []string) error {
		cluster, err := p.connect(command.Context(), p.flags)
		if err != nil {
			return err
		}
		return run(command.Context(), cluster, arguments)
	}}
}

// group makes a command that only holds others.
func group(use, short string, members ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: noArguments, SuggestionsMinimumDistance: 2, RunE: func(command *cobra.Command, _ []string) error {
		var names []string
		for _, member := range command.Commands() {
			names = append(names, member.Name())
		}
		return fmt.Errorf("`%s` needs one of: %s", command.CommandPath(), strings.Join(names, ", "))
	}}
	command.AddCommand(members...)
	return command
}

// release is set by the linker in a release build.
var release string

func version() string {
	info, _ := debug.ReadBuildInfo()
	if release != "" || info == nil {
		return release
	}
	commit := "unknown"
	for _, setting := range info.Settings {
		if setting.Key == "vcs.revision" {
			commit = fmt.Sprintf("%.12s", setting.Value)
		}
	}
	return fmt.Sprintf("%s (commit %s)", strings.Trim(info.Main.Version, "()"), commit)
}

func configHelp() *cobra.Command {
	return &cobra.Command{Use: "config", Short: "The configuration file", Long: `The configuration is ~/.config/yarntop/config.yaml. Every key is optional, and a flag overrides it.

  version: 1
  default: prod
  interval: 2s
  stuck-after: 60s
  idle-after: 30m
  high: 85
  saturated: 95
  clusters:
    prod:
      rm: [rm1.example:8088, rm2.example:8088]
      read-only: true

A cluster needs rm or gateway. Its other keys are: read-only, as, ca-cert, keytab, principal, rm-user,
rm-password-command, ambari, ambari-user, ambari-password-command, livy, history.`}
}
