package ambari

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/yarntop/yarntop/yarnclient/transport"
)

// Config is one version of one configuration type. It can hold secrets, so only changed keys are ever shown.
type Config struct {
	Type       string                       `json:"type"`
	Tag        string                       `json:"tag"`
	Version    int64                        `json:"version,omitzero"`
	Note       string                       `json:"service_config_version_note,omitempty"`
	Properties map[string]string            `json:"properties"`
	Attributes map[string]map[string]string `json:"properties_attributes,omitempty"`
}

// ErrNoSuchType is a configuration type that the cluster does not have. Saving to it would silently create it.
var ErrNoSuchType = errors.New("the cluster has no such configuration type")

// TypeOf names a service's configuration type, as in spark2-defaults.
func TypeOf(service, suffix string) string { return strings.ToLower(service) + "-" + suffix }

// Tags gives the tag in force for each type.
func (c *Client) Tags(ctx context.Context) (map[string]string, error) {
	var reply struct {
		Cluster struct {
			Desired map[string]struct {
				Tag string `json:"tag"`
			} `json:"desired_configs"`
		} `json:"Clusters"`
	}
	err := c.get(ctx, "?fields=Clusters/desired_configs", &reply)
	tags := map[string]string{}
	for name, desired := range reply.Cluster.Desired {
		tags[name] = desired.Tag
	}
	return tags, err
}

func (c *Client) versions(ctx context.Context, configType, tag string) ([]Config, error) {
	query := "/configurations?type=" + url.QueryEscape(configType)
	if tag != "" {
		query += "&tag=" + url.QueryEscape(tag)
	}
	var reply struct {
		Items []Config `json:"items"`
	}
	err := c.get(ctx, query, &reply)
	if err == nil && len(reply.Items) == 0 {
		err = fmt.Errorf("%s: %w", configType, ErrNoSuchType)
	}
	return reply.Items, err
}

// Config reads the version of a type that is in force.
func (c *Client) Config(ctx context.Context, configType string) (Config, error) {
	tags, err := c.Tags(ctx)
	if err != nil {
		return Config{}, err
	}
	if tags[configType] == "" {
		return Config{}, fmt.Errorf("%s: %w", configType, ErrNoSuchType)
	}
	found, err := c.versions(ctx, configType, tags[configType])
	if err != nil {
		return Config{}, err
	}
	return found[0], nil
}

// Edit replaces one type. From is the version that it was made from.
type Edit struct{ From, To Config }

// ourTag holds what an undo needs: when the change was made, for what, and which version it replaced.
// So an undo works from any host and by any user, with nothing stored on our side.
var ourTag = regexp.MustCompile(`^yarntop(\d+)([a-z]+)from(\d+)`)

// NewEdit sets some keys of a config and keeps all else. Edits that share a time and a subject are undone together.
func NewEdit(from Config, values map[string]string, subject string, at time.Time) Edit {
	to := Config{Type: from.Type, Tag: fmt.Sprintf("yarntop%d%sfrom%d", at.UnixMilli(), subject, from.Version), Note: "yarntop " + subject, Attributes: from.Attributes, Properties: map[string]string{}}
	maps.Copy(to.Properties, from.Properties)
	maps.Copy(to.Properties, values)
	return Edit{from, to}
}

// Diff lists the keys that differ, as "type: key  old → new".
func (e Edit) Diff() []string {
	all := map[string]string{}
	maps.Copy(all, e.From.Properties)
	maps.Copy(all, e.To.Properties)
	show := func(properties map[string]string, key string) string {
		if value, set := properties[key]; set && key == ThriftOptionsKey {
			return "--driver-memory " + cmp.Or(DriverMemory(value), "not set") // The other options can hold secrets.
		} else if set {
			return strconv.Quote(value)
		}
		return "(not set)"
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(all)) {
		before, after := show(e.From.Properties, key), show(e.To.Properties, key)
		if masked := strings.HasPrefix(before, `"SECRET:`) && strings.HasPrefix(after, `"SECRET:`); before != after && !masked {
			lines = append(lines, fmt.Sprintf("%s: %s  %s → %s", e.To.Type, key, before, after))
		}
	}
	return lines
}

// Undo makes the edits that take back the last change for a subject, unless someone has saved since.
func (c *Client) Undo(ctx context.Context, subject string, types []string, at time.Time) ([]Edit, error) {
	tags, err := c.Tags(ctx)
	if err != nil {
		return nil, err
	}
	latest := ""
	for _, name := range types {
		if match := ourTag.FindStringSubmatch(tags[name]); match != nil && match[2] == subject {
			latest = max(latest, match[1])
		}
	}
	var edits []Edit
	for _, name := range types {
		match := ourTag.FindStringSubmatch(tags[name])
		savedByOthers := match == nil && !strings.HasPrefix(tags[name], "undo")
		if latest == "" || tags[name] == "" || !savedByOthers && (match == nil || match[1] != latest) {
			continue
		}
		all, err := c.versions(ctx, name, "")
		if err != nil {
			return nil, err
		}
		if savedByOthers {
			if slices.ContainsFunc(all, func(config Config) bool {
				ours := ourTag.FindStringSubmatch(config.Tag)
				return ours != nil && ours[2] == subject && ours[1] >= latest
			}) {
				return nil, fmt.Errorf("someone has saved %s since the last change by yarntop, so that cannot be undone whole; use Ambari's configuration history", name)
			}
			continue
		}
		earlier := slices.IndexFunc(all, func(config Config) bool { return strconv.FormatInt(config.Version, 10) == match[3] })
		if earlier < 0 {
			return nil, fmt.Errorf("version %s of %s is gone from Ambari", match[3], name)
		}
		old, oldErr := c.versions(ctx, name, all[earlier].Tag)
		current, currentErr := c.versions(ctx, name, tags[name])
		if err := errors.Join(oldErr, currentErr); err != nil {
			return nil, err
		}
		// If the older version was ours too, its tag lives on in the new one, so that it can be undone in turn.
		tag := fmt.Sprintf("%sundo%d", ourTag.FindString(old[0].Tag), at.UnixMilli())
		edits = append(edits, Edit{current[0], Config{Type: name, Tag: tag, Note: "yarntop " + subject + " undo", Properties: old[0].Properties, Attributes: old[0].Attributes}})
	}
	if len(edits) == 0 {
		return nil, fmt.Errorf("nothing to undo: the last save of %s was not a change by yarntop; Ambari's configuration history has the others", strings.Join(types, " or "))
	}
	return edits, nil
}

// ErrNotReadBack is a save whose result is not known.
var ErrNotReadBack = errors.New("the save was sent but could not be read back")

// Save writes edits of one service in one request, and reads them back. Ambari has no locking,
// so it stops if a type is no longer at the version that its edit was made from.
func (c *Client) Save(ctx context.Context, edits []Edit) error {
	tags, err := c.Tags(ctx)
	if err != nil {
		return err
	}
	var body struct {
		Cluster struct {
			Desired []Config `json:"desired_config"`
		} `json:"Clusters"`
	}
	for _, edit := range edits {
		if tags[edit.From.Type] != edit.From.Tag {
			return fmt.Errorf("someone else has saved %s in the meantime, so nothing was changed; run this again", edit.From.Type)
		}
		for key := range edit.To.Properties {
			if strings.Contains(key, "/") || key == "type" || key == "tag" || key == "selected" {
				return fmt.Errorf("%s has the key %q, which Ambari's API would lose; make this change in Ambari's own pages", edit.From.Type, key)
			}
		}
		body.Cluster.Desired = append(body.Cluster.Desired, edit.To)
	}
	refusal := c.call(context.WithoutCancel(ctx), http.MethodPut, "", body, new(struct{}))
	if tags, err = c.Tags(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("%w: %w", ErrNotReadBack, err)
	}
	for _, edit := range edits {
		if tags[edit.To.Type] != edit.To.Tag && (errors.As(refusal, new(*transport.ConnectionError)) || transport.Status(refusal) == http.StatusGatewayTimeout) {
			return fmt.Errorf("%w, and may yet take effect: %w", ErrNotReadBack, refusal)
		} else if tags[edit.To.Type] != edit.To.Tag && refusal != nil {
			return refusal
		} else if tags[edit.To.Type] != edit.To.Tag {
			return fmt.Errorf("%s is at version tag %s, not ours: someone else saved at the same moment", edit.To.Type, tags[edit.To.Type])
		}
	}
	return nil
}

// Overrides names the config groups that set one of the changed keys for their own hosts.
func (c *Client) Overrides(ctx context.Context, service string, edits []Edit) ([]string, error) {
	var reply struct {
		Items []struct {
			Group struct {
				Name    string   `json:"group_name"`
				Configs []Config `json:"desired_configs"`
			} `json:"ConfigGroup"`
		} `json:"items"`
	}
	if err := c.get(ctx, "/config_groups?ConfigGroup/tag="+url.QueryEscape(service)+"&fields=*", &reply); err != nil {
		return nil, err
	}
	var notes []string
	for _, item := range reply.Items {
		for _, override := range item.Group.Configs {
			at := slices.IndexFunc(edits, func(edit Edit) bool { return edit.To.Type == override.Type })
			if at < 0 {
				continue
			}
			found, err := c.versions(ctx, override.Type, override.Tag)
			if err != nil {
				return nil, err
			}
			for _, key := range slices.Sorted(maps.Keys(found[0].Properties)) {
				if edits[at].From.Properties[key] != edits[at].To.Properties[key] {
					notes = append(notes, fmt.Sprintf("Config group %s overrides %s on its hosts, where this changes nothing.", item.Group.Name, key))
				}
			}
		}
	}
	return notes, nil
}
