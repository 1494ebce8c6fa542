package kerberos

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// login reads the ticket or keytab afresh, so that a kinit in another window takes effect.
func (n *Negotiator) login() (*client.Client, error) {
	found, err := readSettings(cmp.Or(n.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, fmt.Errorf("its configuration cannot be read (%w); point KRB5_CONFIG at a krb5.conf", err)
	}
	library, err := found.library()
	if err != nil {
		return nil, err
	}
	if n.Keytab != "" {
		return n.fromKeytab(library)
	}
	uid := strconv.Itoa(os.Getuid())
	usual := "/tmp/krb5cc_" + uid
	name := cmp.Or(n.Getenv("KRB5CCNAME"), strings.NewReplacer("%{uid}", uid, "%{euid}", uid, "%{TEMP}", "/tmp").Replace(found.defaults["default_ccache_name"]), usual)
	kind, path, typed := strings.Cut(name, ":")
	switch {
	case !typed:
		path = name
	case kind == "DIR" && strings.HasPrefix(path, ":"):
		path = path[1:]
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(path, "primary"))
		path = filepath.Join(path, cmp.Or(strings.TrimSpace(string(primary)), "tkt"))
	case kind != "FILE":
		return nil, fmt.Errorf("a ticket cache of type %s cannot be read; run: export KRB5CCNAME=FILE:%s; kinit", kind, usual)
	}
	return fromCache(path, library)
}

func fromCache(path string, library *config.Config) (*client.Client, error) {
	kinit := "run: kinit -c FILE:" + path
	cache, err := loadCache(path)
	if err != nil {
		return nil, fmt.Errorf("there is no ticket in %s; %s", path, kinit)
	}
	if !slices.ContainsFunc(cache.GetEntries(), func(entry *credentials.Credential) bool { return entry.EndTime.After(time.Now()) }) {
		return nil, fmt.Errorf("the ticket has expired; %s %s@%s", kinit, cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm())
	}
	user, err := client.NewFromCCache(cache, library, client.DisablePAFXFAST(true))
	if err != nil {
		return nil, fmt.Errorf("the ticket in %s cannot be used (%w); %s", path, err, kinit)
	}
	return user, nil
}

// unpanic turns the library's panics on short or empty files into errors.
func unpanic(err *error) {
	if recover() != nil {
		*err = os.ErrInvalid
	}
}

func loadCache(path string) (cache *credentials.CCache, err error) {
	defer unpanic(&err)
	return credentials.LoadCCache(path)
}

func loadKeytab(path string) (keys *keytab.Keytab, err error) {
	defer unpanic(&err)
	if keys, err = keytab.Load(path); err != nil && !os.IsNotExist(err) && !os.IsPermission(err) {
		err = os.ErrInvalid // The library's own message quotes the file, keys and all.
	}
	return keys, err
}

func (n *Negotiator) fromKeytab(library *config.Config) (*client.Client, error) {
	keys, err := loadKeytab(n.Keytab)
	if err != nil {
		return nil, fmt.Errorf("--keytab %s cannot be read as a keytab: %w", n.Keytab, err)
	}
	name, realm, _ := strings.Cut(n.Principal, "@")
	user := client.NewWithKeytab(name, cmp.Or(realm, library.LibDefaults.DefaultRealm), keys, library, client.DisablePAFXFAST(true))
	if err := user.Login(); err != nil {
		return nil, fmt.Errorf("%s could not log in (%w); compare --principal with: klist -k %s", n.Principal, err, n.Keytab)
	}
	return user, nil
}
