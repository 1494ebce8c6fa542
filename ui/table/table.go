// Package table is a list whose cursor and marks follow ids, and which lays out only the rows in view.
package table

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Table holds rows of one type. Set its exported fields before use.
type Table[T any] struct {
	Columns []Column[T]
	ID      func(T) string
	// Search gives the texts that the filter looks at.
	Search func(row T, into []string) []string
	// Fields are what a word such as user:ana tests, exactly.
	Fields map[string]func(row T, value string) bool

	given, sorted, rows []T
	natural             []int
	cursor, top, height int
	marks               map[string]bool
	filter              string
	sortBy              *Column[T]
	reversed            bool
}

// SetRows replaces the rows, which come in their default order.
func (t *Table[T]) SetRows(rows []T) {
	t.given = rows
	t.measure()
	if len(t.marks) > 0 {
		kept := map[string]bool{}
		for _, row := range rows {
			if id := t.ID(row); t.marks[id] {
				kept[id] = true
			}
		}
		t.marks = kept
	}
	t.sort()
}

// SortBy orders by the column with this title, or reverses that order. Any other title restores the default.
func (t *Table[T]) SortBy(title string) {
	var column *Column[T]
	if at := slices.IndexFunc(t.Columns, func(c Column[T]) bool { return c.Title == title && c.Compare != nil }); at >= 0 {
		column = &t.Columns[at]
	}
	t.sortBy, t.reversed = column, column != nil && column == t.sortBy && !t.reversed
	t.sort()
}

func (t *Table[T]) sort() {
	t.sorted = t.given
	if t.sortBy != nil {
		t.sorted = slices.Clone(t.given)
		slices.SortFunc(t.sorted, t.sortBy.Compare)
		if t.reversed {
			slices.Reverse(t.sorted)
		}
	}
	t.show()
}

// Filter is the present filter.
func (t *Table[T]) Filter() string { return t.filter }

// SetFilter keeps the rows that have all its words, in any case. A leading ! keeps the others.
func (t *Table[T]) SetFilter(filter string) {
	t.filter = filter
	t.show()
}

func (t *Table[T]) show() {
	pattern, inverted := strings.CutPrefix(strings.TrimSpace(t.filter), "!")
	before, rows := t.rows, t.sorted
	var words []string
	var tests []func(T) bool
	for word := range strings.FieldsSeq(pattern) {
		if name, value, _ := strings.Cut(word, ":"); t.Fields[name] != nil && value != "" {
			tests = append(tests, func(row T) bool { return t.Fields[name](row, value) })
		} else {
			words = append(words, strings.ToLower(word))
		}
	}
	if len(words)+len(tests) > 0 {
		rows = make([]T, 0, len(t.sorted))
		var texts []string
		for _, row := range t.sorted {
			texts = t.Search(row, texts[:0])
			fails := slices.ContainsFunc(tests, func(test func(T) bool) bool { return !test(row) })
			if (!fails && hasAll(texts, words)) != inverted {
				rows = append(rows, row)
			}
		}
	}
	t.rows = rows
	// The cursor stays on its row or, if that has gone, goes to the nearest one that has not.
	for _, offset := range []int{0, 1, -1, 2, -2} {
		if old := t.cursor + offset; old >= 0 && old < len(before) && t.Select(t.ID(before[old])) {
			return
		}
	}
	t.Move(0)
}

func hasAll(texts, words []string) bool {
	for _, word := range words {
		if !slices.ContainsFunc(texts, func(text string) bool { return containsFolded(text, word) }) {
			return false
		}
	}
	return true
}

// containsFolded avoids lowering ten thousand texts for each key that is typed.
func containsFolded(text, lowerWord string) bool {
	first := lowerWord[0]
	if first >= utf8.RuneSelf {
		return strings.Contains(strings.ToLower(text), lowerWord)
	}
	for i := 0; i+len(lowerWord) <= len(text); i++ {
		if text[i]|0x20 == first|0x20 && strings.EqualFold(text[i:i+len(lowerWord)], lowerWord) {
			return true
		}
	}
	return false
}

// Select puts the cursor on a row, and reports whether it is listed.
func (t *Table[T]) Select(id string) bool {
	at := slices.IndexFunc(t.rows, func(row T) bool { return t.ID(row) == id })
	if at >= 0 {
		t.cursor = at
	}
	return at >= 0
}

// Move moves the cursor, no further than the ends.
func (t *Table[T]) Move(by int) { t.cursor = max(0, min(t.cursor+by, len(t.rows)-1)) }

// PageSize is how many rows were last in view.
func (t *Table[T]) PageSize() int { return max(1, t.height) }

// Counts are the rows that pass the filter, and all rows.
func (t *Table[T]) Counts() (listed, all int) { return len(t.rows), len(t.given) }

// Current is the row under the cursor.
func (t *Table[T]) Current() (row T, ok bool) {
	if len(t.rows) == 0 {
		return row, false
	}
	return t.rows[t.cursor], true
}

// InView lists the rows that were last drawn.
func (t *Table[T]) InView() []T {
	return t.rows[min(t.top, len(t.rows)):min(t.top+t.height, len(t.rows))]
}

// ToggleMark marks or unmarks the current row.
func (t *Table[T]) ToggleMark() {
	if row, ok := t.Current(); ok && t.marks[t.ID(row)] {
		delete(t.marks, t.ID(row))
	} else if ok {
		t.mark(row)
	}
}

// MarkListed marks every row that passes the filter.
func (t *Table[T]) MarkListed() {
	for _, row := range t.rows {
		t.mark(row)
	}
}

func (t *Table[T]) mark(row T) {
	if t.marks == nil {
		t.marks = map[string]bool{}
	}
	t.marks[t.ID(row)] = true
}

// Marks is how many rows are marked, listed or not.
func (t *Table[T]) Marks() int { return len(t.marks) }

// ClearMarks unmarks all.
func (t *Table[T]) ClearMarks() { t.marks = nil }

// Targets are the marked rows that are listed or, when nothing is marked, the current one.
func (t *Table[T]) Targets() []T {
	if row, ok := t.Current(); ok && len(t.marks) == 0 {
		return []T{row}
	}
	return slices.DeleteFunc(slices.Clone(t.rows), func(row T) bool { return !t.marks[t.ID(row)] })
}
