package ui

import (
	"context"

	"github.com/yarntop/yarntop/ui/draw"
	"github.com/yarntop/yarntop/yarnclient"
)

// derived is a list that is worked out from the snapshot, in the background and only while it is shown.
type derived[T any] struct {
	list[*T]
	derive   func(*yarnclient.Snapshot) []T
	revision int
	ready    bool
}

func (d *derived[T]) refresh() {
	s := d.m.snapshot()
	if s == nil || s.Revision == d.revision {
		return
	}
	d.revision = s.Revision
	d.m.background(func(context.Context) func() {
		values := d.derive(s)
		rows := make([]*T, len(values))
		for i := range values {
			rows[i] = &values[i]
		}
		return func() {
			if d.revision == s.Revision {
				d.ready = true
				d.table.SetRows(rows)
			}
		}
	})
}

// nothing is the message for an empty list, which may be empty only because a part could not be read.
func (d *derived[T]) nothing(width int, part yarnclient.Part, text string) []draw.Line {
	s := d.m.snapshot()
	switch {
	case s != nil && s.Missing[part] != nil:
		return message(width, draw.Bad.Of("This cannot be read here"), s.Missing[part].Error())
	case s == nil || !d.ready || !s.Holds(part):
		return message(width, draw.Faint.Of("Loading…"))
	}
	return message(width, draw.Plain.Of(text))
}
