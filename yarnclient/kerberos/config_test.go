package kerberos

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestOrdinaryConfigurations(t *testing.T) {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"krb5.conf": "\uFEFFincludedir " + folder + "/d/\r\nincludedir /nowhere\r\n[libdefaults]\r\n dns_canonicalize_hostname = fallback\r\n forwardable = on\r\n" +
			" default_realm = LATER.EXAMPLE\r\n default_ccache_name = KCM:\r\n[domain_realm]\r\n .Corp.Example = AD.EXAMPLE\r\n",
		"d/ad":         "[libdefaults]\ndefault_realm = AD.EXAMPLE\n[realms]\nAD.EXAMPLE = {\n auth_to_local_names = {\n  kdc = trap\n }\n kdc = dc1\n kdc = tcp/dc2:750\n}\n",
		"d/ad.rpmsave": "[realms]\nAD.EXAMPLE = {\n kdc = old\n}\n",
	} {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal(name, err)
		}
	}
	found, err := readSettings(filepath.Join(folder, "krb5.conf"))
	if got := fmt.Sprint(found.defaults["default_realm"], found.kdcs, found.domains); err != nil || got != "AD.EXAMPLEmap[AD.EXAMPLE:[dc1:88 dc2:750]] map[.corp.example:AD.EXAMPLE]" {
		t.Errorf("got %s, %v", got, err)
	}
	for cache, want := range map[string]string{"": "type KCM cannot be read", "DIR:" + folder: "kinit -c FILE:" + folder + "/tkt", folder + "/d/ad": "there is no ticket"} {
		negotiator := &Negotiator{Getenv: func(name string) string {
			return map[string]string{"KRB5_CONFIG": filepath.Join(folder, "krb5.conf"), "KRB5CCNAME": cache}[name]
		}}
		if _, err := negotiator.login(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", cache, err)
		}
	}
}

func FuzzConfiguration(f *testing.F) {
	f.Add("[realms]\nA = {\nkdc = x\n}\n}\n")
	f.Fuzz(func(t *testing.T, content string) {
		s, _ := readSettings("")
		_ = s.parse(content, func(string, string) error { return nil })
		if _, err := s.library(); err != nil {
			t.Errorf("the library refuses what it is given: %v", err)
		}
	})
}
