package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/yarntop/yarntop/cmd/internal/output"
	"github.com/yarntop/yarntop/yarnclient/transport"
)

const (
	rmPasswordVariable     = "YARNTOP_RM_PASSWORD"
	ambariPasswordVariable = "YARNTOP_AMBARI_PASSWORD"
)

type logins struct{ rm, ambari, gateway *transport.Basic }

func (p *program) logins(ctx context.Context, t target) logins {
	login := func(what, user, command string, variables ...string) *transport.Basic {
		return &transport.Basic{User: user, Hint: variables[0], Password: func() (string, error) {
			for _, variable := range variables {
				if password := p.getenv(variable); password != "" {
					return password, nil
				}
			}
			if command != "" {
				return passwordFrom(ctx, command)
			}
			return p.askPassword(ctx, fmt.Sprintf("Password of %s for %s: ", user, what))
		}}
	}
	all := logins{
		ambari: login("Ambari", cmp.Or(t.AmbariUser, "admin"), t.AmbariPasswordCommand, ambariPasswordVariable),
		gateway: login("the gateway", cmp.Or(t.AmbariUser, t.RMUser, "admin"), cmp.Or(t.AmbariPasswordCommand, t.RMPasswordCommand),
			ambariPasswordVariable, rmPasswordVariable),
	}
	all.ambari.Forbids = true
	if t.RMUser != "" {
		all.rm = login("the ResourceManager", t.RMUser, t.RMPasswordCommand, rmPasswordVariable)
	}
	return all
}

// passwordFrom runs a command of the configuration file. Nothing that it prints goes into an error.
func passwordFrom(ctx context.Context, command string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	printed, err := exec.CommandContext(ctx, "sh", "-c", command).Output()
	if err != nil {
		return "", fmt.Errorf("the password command failed: %w", err)
	}
	first, _, _ := strings.Cut(string(printed), "\n")
	if first = strings.TrimSuffix(first, "\r"); first == "" {
		return "", errors.New("the password command printed nothing")
	}
	return first, nil
}

func (p *program) interactive() bool { return output.IsTerminal(p.In) && p.err.Terminal }

func (p *program) askPassword(ctx context.Context, prompt string) (string, error) {
	if !p.mayAskPassword || !p.interactive() {
		return "", transport.ErrNoPassword
	}
	terminal := int(p.In.(*os.File).Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", err
	}
	// An interrupt would otherwise leave the echo off.
	defer func() { _ = term.Restore(terminal, state) }()
	password, err := p.ask(ctx, prompt, func() (string, error) {
		typed, err := term.ReadPassword(terminal)
		return string(typed), err
	})
	p.err.Say("")
	if err == nil && password == "" {
		err = transport.ErrNoPassword
	}
	return password, err
}

// ask waits for the user, or for an interrupt.
func (p *program) ask(ctx context.Context, prompt string, read func() (string, error)) (string, error) {
	_, _ = io.WriteString(p.Err, prompt)
	type answer struct {
		text string
		err  error
	}
	answered := make(chan answer, 1)
	go func() {
		text, err := read()
		answered <- answer{text, err}
	}()
	select {
	case got := <-answered:
		return got.text, got.err
	case <-ctx.Done():
		p.err.Say("")
		return "", ctx.Err()
	}
}
