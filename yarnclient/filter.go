package yarnclient

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Filter selects applications. Each field that is set must match; a value that is unknown or hidden matches nothing.
type Filter struct {
	States             []State
	Users, Types, Tags []string
	// Queues are full paths, and match what lies below them too.
	Queues    []string
	Name      *regexp.Regexp
	OlderThan time.Duration
}

// Glob compiles a pattern in which * stands for any text and ? for any character.
func Glob(pattern string) (*regexp.Regexp, error) {
	quoted := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	return regexp.Compile("(?s)^" + quoted + "$")
}

// Matches reports whether an application passes the filter.
func (f Filter) Matches(app *App, now time.Time) bool {
	age := app.Age(now)
	return anyOrNone(f.States, func(state State) bool { return state == app.State || state == app.Outcome() }) &&
		anyOrNone(f.Users, func(user string) bool { return user == app.User }) &&
		anyOrNone(f.Types, func(kind string) bool { return strings.EqualFold(kind, app.Type) }) &&
		anyOrNone(f.Queues, func(queue string) bool { return InQueue(app.Queue, queue) }) &&
		anyOrNone(f.Tags, func(tag string) bool {
			return slices.ContainsFunc(app.Tags, func(has string) bool { return strings.EqualFold(has, tag) })
		}) &&
		(f.Name == nil || f.Name.MatchString(app.Name)) &&
		(f.OlderThan == 0 || age.Known && age.Value > f.OlderThan)
}

func anyOrNone[T any](wanted []T, matches func(T) bool) bool {
	return len(wanted) == 0 || slices.ContainsFunc(wanted, matches)
}
