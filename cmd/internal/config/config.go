// Package config reads the user's config.yaml.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/yarntop/yarntop/advisor/units"
)

// Version is the version of the file's format. A file without one has this version.
const Version = 1

const maxBytes = 1 << 20

// File is the whole configuration.
type File struct {
	Version          int                `yaml:"version"`
	Default          string             `yaml:"default"`
	Interval         Duration           `yaml:"interval"`
	StuckAfter       Duration           `yaml:"stuck-after"`
	IdleAfter        Duration           `yaml:"idle-after"`
	HighPercent      float64            `yaml:"high"`
	SaturatedPercent float64            `yaml:"saturated"`
	Clusters         map[string]Cluster `yaml:"clusters"`
}

// Cluster is how to reach one cluster. Each key is named after the flag that overrides it.
type Cluster struct {
	RM                    Addresses `yaml:"rm"`
	Gateway               string    `yaml:"gateway"`
	ReadOnly              bool      `yaml:"read-only"`
	As                    string    `yaml:"as"`
	CACert                string    `yaml:"ca-cert"`
	Keytab                string    `yaml:"keytab"`
	Principal             string    `yaml:"principal"`
	RMUser                string    `yaml:"rm-user"`
	RMPasswordCommand     string    `yaml:"rm-password-command"`
	Ambari                string    `yaml:"ambari"`
	AmbariUser            string    `yaml:"ambari-user"`
	AmbariPasswordCommand string    `yaml:"ambari-password-command"`
	Livy                  string    `yaml:"livy"`
	History               string    `yaml:"history"`
}

// Addresses is a comma-separated list, which may also be written as a YAML list.
type Addresses string

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *Addresses) UnmarshalYAML(node *yaml.Node) error {
	list := []string{node.Value}
	var err error
	if node.Kind != yaml.ScalarNode {
		err = node.Decode(&list)
	}
	*a = Addresses(strings.Join(list, ","))
	return err
}

// Duration is a time span such as 90s or 2d, in the file or as a flag.
type Duration time.Duration

// Set implements pflag.Value.
func (d *Duration) Set(text string) error {
	parsed, err := units.ParseDuration(text)
	*d = Duration(parsed)
	return err
}

func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

// Type implements pflag.Value.
func (*Duration) Type() string { return "duration" }

// UnmarshalYAML implements yaml.Unmarshaler.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	if err := d.Set(node.Value); err != nil {
		return fmt.Errorf("line %d: %q is %w", node.Line, node.Value, err)
	}
	return nil
}

var (
	unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)
	wrongType  = regexp.MustCompile("cannot unmarshal !!\\w+ (`[^`]*` )?into (\\w+)\\S*")
)

// Load reads a configuration. A file that does not exist is an empty one.
func Load(path string) (File, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return File{}, nil
	} else if err != nil {
		return File{}, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return File{}, err
	}
	config, err := Parse(content)
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads a configuration from memory. A key that it does not know is an error, since it could be a misspelt read-only.
func Parse(content []byte) (File, error) {
	var config File
	if len(content) > maxBytes {
		return config, errors.New("it is over the limit of 1 MiB")
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		text := strings.NewReplacer("yaml: ", "", "unmarshal errors:\n  ", "", "\n  ", "; ").Replace(err.Error())
		text = wrongType.ReplaceAllString(unknownKey.ReplaceAllString(text, `there is no key "$1"`), "this value is not of the right kind")
		return config, fmt.Errorf("%s; `yarntop help config` shows the keys", text)
	}
	var more File
	if err := decoder.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || more.Clusters != nil) {
		return config, errors.New("it holds a second YAML document; remove the --- line")
	}
	if config.Version > Version {
		return config, fmt.Errorf("it has format version %d and this yarntop reads up to %d; upgrade yarntop", config.Version, Version)
	}
	for name, cluster := range config.Clusters {
		if cluster.RM == "" && cluster.Gateway == "" {
			return config, fmt.Errorf("cluster %q needs rm or gateway", name)
		}
	}
	if config.Default != "" {
		_, err := config.Cluster(config.Default)
		return config, err
	}
	return config, nil
}

// Names lists the clusters.
func (f File) Names() []string { return slices.Sorted(maps.Keys(f.Clusters)) }

// Cluster finds a cluster by name.
func (f File) Cluster(name string) (Cluster, error) {
	cluster, found := f.Clusters[name]
	if !found {
		return cluster, fmt.Errorf("there is no cluster %q in the configuration; it has: %s", name, strings.Join(append(f.Names(), "none")[:max(1, len(f.Clusters))], ", "))
	}
	return cluster, nil
}
