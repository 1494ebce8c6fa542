// Command release builds static binaries and their packages. Run it from the repository's root.
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/yarntop/yarntop/cmd/internal/cli"
)

// nfpm runs as a program of its own: as a tool of this module it would bring in Bubble Tea's next major version.
const nfpm = "github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0"

const packageSpec = `name: yarntop
version: %s
arch: %s
description: Watch a Hadoop YARN cluster, see why applications wait, and act on it
maintainer: The yarntop maintainers
license: Apache-2.0
section: admin
contents:
  - {src: yarntop, dst: /usr/bin/yarntop}
  - {src: yarntop.1, dst: /usr/share/man/man1/yarntop.1}
  - {src: yarntop.bash, dst: /usr/share/bash-completion/completions/yarntop}
  - {src: yarntop.zsh, dst: /usr/share/zsh/site-functions/_yarntop}
  - {src: yarntop.fish, dst: /usr/share/fish/vendor_completions.d/yarntop.fish}
  - {src: LICENSE, dst: /usr/share/doc/yarntop/copyright}
`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func run(folder string, environment []string, name string, arguments ...string) string {
	command := exec.Command(name, arguments...)
	command.Dir, command.Env, command.Stderr = folder, append(os.Environ(), environment...), os.Stderr
	output, err := command.Output()
	check(err)
	return strings.TrimSpace(string(output))
}

func main() {
	version := flag.String("version", "", "the version, such as 1.0.0")
	out := flag.String("out", "dist", "the folder for the packages")
	if flag.Parse(); *version == "" {
		log.Fatal("give -version")
	}
	dist, err := filepath.Abs(*out)
	check(err)
	check(os.MkdirAll(dist, 0o755))
	stage, err := os.MkdirTemp("", "yarntop-release-")
	check(err)
	defer func() { _ = os.RemoveAll(stage) }()
	files := append(writeExtras(stage), "yarntop")
	stamp := fmt.Sprintf("-s -w -X 'github.com/yarntop/yarntop/cmd/internal/cli.release=%s (commit %.12s)'", *version, run("", nil, "git", "rev-parse", "HEAD"))

	var sums strings.Builder
	for _, platform := range [][2]string{{"linux", "amd64"}, {"linux", "arm64"}, {"darwin", "amd64"}, {"darwin", "arm64"}} {
		system, processor := platform[0], platform[1]
		run("", []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + processor}, "go", "build", "-trimpath", "-ldflags", stamp, "-o", filepath.Join(stage, "yarntop"), "./cmd/yarntop")
		base := filepath.Join(dist, fmt.Sprintf("yarntop_%s_%s_%s", *version, system, processor))
		made := []string{base + ".tar.gz"}
		run(stage, nil, "tar", append([]string{"-czf", made[0]}, files...)...)
		if system == "linux" {
			check(os.WriteFile(filepath.Join(stage, "nfpm.yaml"), fmt.Appendf(nil, packageSpec, *version, processor), 0o644))
			for _, kind := range []string{"deb", "rpm"} {
				run(stage, nil, "go", "run", nfpm, "package", "--packager", kind, "--target", base+"."+kind)
				made = append(made, base+"."+kind)
			}
		}
		for _, path := range made {
			content, err := os.ReadFile(path)
			check(err)
			fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
		}
	}
	check(os.WriteFile(filepath.Join(dist, "checksums.txt"), []byte(sums.String()), 0o644))
	fmt.Print(sums.String())
}

// writeExtras writes what goes beside the binary, and returns the files' names.
func writeExtras(stage string) []string {
	root := cli.Command()
	check(root.GenBashCompletionFileV2(filepath.Join(stage, "yarntop.bash"), true))
	check(root.GenZshCompletionFile(filepath.Join(stage, "yarntop.zsh")))
	check(root.GenFishCompletionFile(filepath.Join(stage, "yarntop.fish"), true))
	check(os.WriteFile(filepath.Join(stage, "yarntop.1"), []byte(manPage(root)), 0o644))
	licence, err := os.ReadFile("LICENSE")
	check(err)
	check(os.WriteFile(filepath.Join(stage, "LICENSE"), licence, 0o644))
	return []string{"yarntop.bash", "yarntop.zsh", "yarntop.fish", "yarntop.1", "LICENSE"}
}

// manPage is one page for all commands.
func manPage(root *cobra.Command) string {
	var page strings.Builder
	escape := strings.NewReplacer(`\`, `\e`, "-", `\-`).Replace
	flags := func(set *pflag.FlagSet) {
		set.VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			fmt.Fprintf(&page, ".TP\n\\fB%s\\fR %s\n%s\n", escape("--"+flag.Name), value, escape(usage))
		})
	}
	fmt.Fprintf(&page, ".TH YARNTOP 1\n.SH NAME\nyarntop \\- %s\n.SH DESCRIPTION\n%s\n.SH OPTIONS\n", root.Short, escape(root.Long))
	flags(root.PersistentFlags())
	page.WriteString(".SH COMMANDS\n")
	for command := range cli.Commands(root) {
		fmt.Fprintf(&page, ".SS \"%s %s\"\n%s\n", command.Parent().CommandPath(), escape(command.Use), escape(command.Short))
		if flags(command.LocalNonPersistentFlags()); command.Long != "" {
			fmt.Fprintf(&page, ".PP\n.nf\n%s\n.fi\n", escape(command.Long))
		}
	}
	return page.String()
}
