// Package hadoopconf reads Hadoop's XML configuration files as Hadoop does.
package hadoopconf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits, all far above any real configuration.
const (
	MaxFileBytes  = 8 << 20
	MaxFiles      = 64
	maxExpansions = 20
	maxValueBytes = 64 << 10
)

// Config is the merged properties of some files.
type Config struct {
	values map[string]string
	final  map[string]bool
	getenv func(string) (string, bool)
	files  int
}

// Load reads yarn-site.xml in a folder, over core-site.xml if there is one.
func Load(yarnSite string, getenv func(string) (string, bool)) (*Config, error) {
	config := &Config{final: map[string]bool{}, getenv: getenv, values: map[string]string{
		rmKey + "hostname":             "0.0.0.0",
		rmKey + "webapp.address":       "${" + rmKey + "hostname}:8088",
		rmKey + "webapp.https.address": "${" + rmKey + "hostname}:8090",
	}}
	coreSite := filepath.Join(filepath.Dir(yarnSite), "core-site.xml")
	if _, err := os.Stat(coreSite); err == nil {
		if err := config.read(coreSite); err != nil {
			return nil, err
		}
	}
	return config, config.read(yarnSite)
}

// element is a configuration, a property, an include or its fallback.
type element struct {
	XMLName   xml.Name
	Href      string    `xml:"href,attr"`
	NameAttr  string    `xml:"name,attr"`
	ValueAttr string    `xml:"value,attr"`
	FinalAttr string    `xml:"final,attr"`
	Name      string    `xml:"name"`
	Value     string    `xml:"value"`
	Final     string    `xml:"final"`
	Children  []element `xml:",any"`
}

func (c *Config) read(path string) error {
	if c.files++; c.files > MaxFiles {
		return fmt.Errorf("%s: more than %d files are included; look for one that includes itself", path, MaxFiles)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return fmt.Errorf("%s is over the limit of %d MiB", path, MaxFileBytes>>20)
	}
	var root element
	if err := decodeXML(file, &root); err != nil {
		return fmt.Errorf("%s is not valid XML (%w); mend it or give --rm", path, err)
	}
	if name := root.XMLName.Local; name != "configuration" && name != "property" {
		return fmt.Errorf("%s is not a Hadoop configuration: it starts with <%s>", path, name)
	}
	return c.apply(root, path)
}

func decodeXML(source io.Reader, target any) error {
	decoder := xml.NewDecoder(transform.NewReader(io.LimitReader(source, MaxFileBytes), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = charset.NewReaderLabel
	return decoder.Decode(target)
}

func (c *Config) apply(e element, path string) error {
	switch e.XMLName.Local {
	case "property":
		name, value := strings.TrimSpace(e.NameAttr+e.Name), e.ValueAttr+e.Value
		if !c.final[name] {
			if value != "" {
				c.values[name] = value
			}
			c.final[name] = strings.TrimSpace(e.FinalAttr+e.Final) == "true"
		}
		return nil
	case "include":
		included := strings.TrimPrefix(strings.TrimPrefix(e.Href, "file:"), "//")
		if strings.Contains(included, "://") {
			return fmt.Errorf("%s includes a URL, which is not fetched; give --rm", path)
		}
		if !filepath.IsAbs(included) {
			included = filepath.Join(filepath.Dir(path), included)
		}
		if _, err := os.Stat(included); !errors.Is(err, fs.ErrNotExist) {
			return c.read(included)
		}
		if len(e.Children) == 0 {
			return fmt.Errorf("%s includes %s, which does not exist; mend it or give --rm", path, included)
		}
	}
	for _, child := range e.Children {
		if err := c.apply(child, path); err != nil {
			return err
		}
	}
	return nil
}

var variable = regexp.MustCompile(`\$\{[^}$ ]+\}`)

// Get is a key's value, trimmed and with ${…} expanded. A name that is not defined stays as it is written.
func (c *Config) Get(key string) string {
	value := c.values[key]
	for range maxExpansions {
		at := variable.FindStringIndex(value)
		if at == nil || len(value) > maxValueBytes {
			break
		}
		replacement, ok := c.lookUp(value[at[0]+2 : at[1]-1])
		if !ok {
			break
		}
		value = value[:at[0]] + strings.TrimSpace(replacement) + value[at[1]:]
	}
	return strings.TrimSpace(value)
}

func (c *Config) lookUp(name string) (string, bool) {
	name, fromEnvironment := strings.CutPrefix(name, "env.")
	if !fromEnvironment {
		value, ok := c.values[name]
		return value, ok
	}
	name, fallback, hasFallback := strings.Cut(name, "-")
	name, whenEmpty := strings.CutSuffix(name, ":")
	if value, ok := c.getenv(name); ok && (value != "" || !whenEmpty) {
		return value, true
	}
	return fallback, hasFallback
}
