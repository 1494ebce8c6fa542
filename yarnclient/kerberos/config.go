package kerberos

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

const (
	maxConfigFiles = 64
	encryptions    = "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128 rc4-hmac"
)

// settings is the little of krb5.conf that a client needs. The library is given only this, since it
// follows no includes, and rejects or panics on much that RHEL and Active Directory tools write.
type settings struct {
	defaults, domains map[string]string
	kdcs              map[string][]string
	files             int
}

var includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)

func readSettings(paths string) (*settings, error) {
	s := &settings{defaults: map[string]string{}, domains: map[string]string{}, kdcs: map[string][]string{}}
	for _, path := range filepath.SplitList(paths) {
		if err := s.read(path); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *settings) read(path string) error {
	if s.files++; s.files > maxConfigFiles {
		return fmt.Errorf("%s: more than %d files are included; look for one that includes itself", path, maxConfigFiles)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return s.parse(string(content), s.include)
}

func (s *settings) include(directive, path string) error {
	if directive == "include" {
		return s.read(path)
	}
	// A folder that is missing or closed to us, as SSSD's can be, holds nothing that we need.
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !entry.IsDir() && includedName.MatchString(entry.Name()) {
			if err := s.read(filepath.Join(path, entry.Name())); err != nil && !os.IsPermission(err) && !os.IsNotExist(err) {
				return err
			}
		}
	}
	return nil
}

// parse reads one file. As in MIT Kerberos, the first value of a key wins.
func (s *settings) parse(content string, include func(directive, path string) error) error {
	var section string
	var blocks []string
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		words := strings.Fields(line)
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.Trim(strings.TrimSpace(value), `"`)
		switch {
		case len(words) == 0 || words[0][0] == '#' || words[0][0] == ';':
		case len(words) == 2 && (words[0] == "include" || words[0] == "includedir"):
			if err := include(words[0], words[1]); err != nil {
				return err
			}
		case words[0][0] == '[':
			section, blocks = strings.Trim(key, "[]*"), nil
		case words[0][0] == '}':
			blocks = blocks[:max(0, len(blocks)-1)]
		case value == "{":
			blocks = append(blocks, key)
		case value == "":
		case section == "libdefaults" && len(blocks) == 0:
			s.defaults[key] = cmp.Or(s.defaults[key], value)
		case section == "domain_realm":
			s.domains[strings.ToLower(key)] = cmp.Or(s.domains[strings.ToLower(key)], value)
		case section == "realms" && len(blocks) == 1 && key == "kdc" && !strings.Contains(value, "://"):
			host := strings.TrimPrefix(strings.TrimPrefix(value, "tcp/"), "udp/")
			if !strings.Contains(host, ":") {
				host += ":88"
			}
			s.kdcs[blocks[0]] = append(s.kdcs[blocks[0]], host)
		}
	}
	return nil
}

func (s *settings) library() (*config.Config, error) {
	library, err := config.NewFromString(fmt.Sprintf("[libdefaults]\nudp_preference_limit = 1\ndefault_tkt_enctypes = %s\ndefault_tgs_enctypes = %[1]s\npermitted_enctypes = %[1]s\n", encryptions))
	if err != nil {
		return nil, err
	}
	library.LibDefaults.DefaultRealm = s.defaults["default_realm"]
	library.LibDefaults.DNSLookupKDC = !slices.Contains([]string{"false", "no", "off", "0", "n"}, strings.ToLower(s.defaults["dns_lookup_kdc"]))
	library.DomainRealm = s.domains
	for _, realm := range slices.Sorted(maps.Keys(s.kdcs)) {
		library.Realms = append(library.Realms, config.Realm{Realm: realm, KDC: s.kdcs[realm]})
	}
	return library, nil
}
