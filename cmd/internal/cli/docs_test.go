package cli

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/yarntop/yarntop/cmd/internal/config"
	"github.com/yarntop/yarntop/ui"
)

var update = flag.Bool("update", false, "write docs/commands.md and docs/keys.md anew")

func readDoc(t *testing.T, name string) string {
	content, err := os.ReadFile("../../../" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func commandsPage() string {
	var page strings.Builder
	cell := strings.NewReplacer("|", `\|`).Replace
	flags := func(set *pflag.FlagSet) {
		if set.HasFlags() {
			page.WriteString("\n| Flag | Meaning |\n|---|---|\n")
		}
		set.VisitAll(func(flag *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(flag)
			name := strings.TrimPrefix("-"+flag.Shorthand+", --"+flag.Name+" "+strings.ToUpper(value), "-, ")
			fmt.Fprintf(&page, "| `%s` | %s |\n", strings.TrimSpace(name), cell(usage))
		})
	}
	root := Command()
	page.WriteString("# Commands\n\nWith no command, yarntop opens the screen. `APP` is an application's id, the number at its end, or a live one's name; `--yes` takes whole ids only.\n" +
		"`go test ./cmd/internal/cli -update` writes this page.\n\n## For every command\n")
	flags(root.PersistentFlags())
	for command := range Commands(root) {
		if command.Runnable() && (!command.HasSubCommands() || command.Name() == "sessions") {
			fmt.Fprintf(&page, "\n## %s %s\n\n%s.\n", command.Parent().CommandPath(), command.Use, command.Short)
			flags(command.LocalNonPersistentFlags())
		}
	}
	return page.String()
}

func keysPage() string {
	var page strings.Builder
	page.WriteString("# Keys\n\n`?` shows the keys of the screen that you are on. `go test ./cmd/internal/cli -update` writes this page.\n")
	for _, group := range ui.Keys() {
		fmt.Fprintf(&page, "\n## %s\n\n| Key | Does |\n|---|---|\n", group.Screen)
		for _, key := range group.Keys {
			fmt.Fprintf(&page, "| `%s` | %s |\n", strings.ReplaceAll(key.Key, " ", "` `"), key.Desc)
		}
	}
	return page.String()
}

func TestGeneratedPagesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{"docs/commands.md": commandsPage(), "docs/keys.md": keysPage()} {
		if *update {
			if err := os.WriteFile("../../../"+name, []byte(want), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if readDoc(t, name) != want {
			t.Errorf("%s is out of date; run: go test ./cmd/internal/cli -update", name)
		}
	}
}

func TestTheReadmeNamesOnlyRealKeys(t *testing.T) {
	_, keys, _ := strings.Cut(readDoc(t, "README.md"), "## Keys")
	keys, _, _ = strings.Cut(keys, "\n## ")
	found := regexp.MustCompile("`([^`]+)`").FindAllString(keys, -1)
	for _, key := range found {
		if !strings.Contains(keysPage(), key) {
			t.Errorf("there is no key %s", key)
		}
	}
	if len(found) == 0 {
		t.Error("the README has no keys")
	}
}

func TestTheReferenceNamesEveryKeyAndField(t *testing.T) {
	reference, help := readDoc(t, "docs/reference.md"), configHelp().Long
	for _, kind := range []reflect.Type{reflect.TypeFor[config.File](), reflect.TypeFor[config.Cluster]()} {
		for field := range kind.Fields() {
			if key := field.Tag.Get("yaml"); !strings.Contains(reference, key+":") || !strings.Contains(help, key) {
				t.Errorf("the configuration key %s is not documented", key)
			}
		}
	}
	example, _, _ := strings.Cut(strings.SplitN(reference, "```yaml\n", 2)[1], "```")
	if _, err := config.Parse([]byte(example)); err != nil {
		t.Errorf("the example: %v", err)
	}

	b := withAmbari(t)
	for _, line := range []string{
		"apps", "status", "queues", "nodes", "users", "why", "size 34", "size --nodes 6 --node-cores 16 --node-memory 64g", "kill --dry-run 32",
		"thrift list", "sessions", "defaults show", "links",
	} {
		for _, match := range regexp.MustCompile(`(?m)^ *"(\w+)":`).FindAllStringSubmatch(b.expect(0, line+" --json"), -1) {
			if !regexp.MustCompile(`[{ ]` + match[1] + `[,:}]`).MatchString(reference) {
				t.Errorf("the field %s of %s is not documented", match[1], line)
			}
		}
	}
}
