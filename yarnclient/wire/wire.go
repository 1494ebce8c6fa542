// Package wire decodes the JSON of Hadoop's web services, whose shapes differ from release to release.
package wire

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Options tolerates what Java writes: a map comes out as one key, "entry", many times over.
var Options = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Decode streams one JSON document into target.
func Decode(body io.Reader, target any) error {
	return json.UnmarshalRead(Finite(body), target, Options)
}

// Number may arrive quoted. Null, "" and "NaN" leave it unset.
type Number struct {
	Value float64
	Set   bool
}

// Int is the number as an integer; it saturates at 2^53, where Hadoop means "no limit".
func (n Number) Int() int64 { return int64(max(-1<<53, min(n.Value, 1<<53))) }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (n *Number) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	raw, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	if raw.Kind() == '"' {
		raw = raw[1 : len(raw)-1]
	}
	if len(raw) == 0 || string(raw) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return fmt.Errorf("%.20q is not a number", []byte(raw))
	}
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		*n = Number{value, true}
	}
	return nil
}

// Text is any scalar as text: some releases write a name such as 123 or true without quotes.
type Text string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (t *Text) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	switch decoder.PeekKind() {
	case '{', '[', 'n':
		return decoder.SkipValue()
	}
	token, err := decoder.ReadToken()
	if err == nil {
		*t = Text(token.String())
	}
	return err
}

// Object is an object that may be written as null or "" when it is empty.
type Object[T any] struct {
	Value T
	// Set tells that the key was there at all, which is what tells an empty list from a foreign document.
	Set bool
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (o *Object[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	o.Set = true
	if isNothing(decoder) {
		return skipNothing(decoder)
	}
	return json.UnmarshalDecode(decoder, &o.Value)
}

// List may be an array, one bare element, {}, "" or null. A repeated key adds to it.
type List[T any] []T

// MaxListLength bounds memory on any one list: ten times the applications of the largest known clusters.
const MaxListLength = 250_000

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (l *List[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		raw, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		raw = raw.Clone()
		if err := raw.Compact(Options); err != nil || string(raw) == "{}" || string(raw) == `""` || string(raw) == "null" {
			return err
		}
		*l = append(*l, *new(T))
		return json.Unmarshal(raw, &(*l)[len(*l)-1], Options)
	}
	if _, err := decoder.ReadToken(); err != nil {
		return err
	}
	for decoder.PeekKind() != ']' {
		if len(*l) == MaxListLength {
			return fmt.Errorf("a list has more than %d entries, which is the limit", MaxListLength)
		}
		*l = append(*l, *new(T))
		if err := json.UnmarshalDecode(decoder, &(*l)[len(*l)-1]); err != nil {
			return err
		}
	}
	_, err := decoder.ReadToken()
	return err
}

func isNothing(decoder *jsontext.Decoder) bool {
	kind := decoder.PeekKind()
	return kind == 'n' || kind == '"'
}

func skipNothing(decoder *jsontext.Decoder) error {
	raw, err := decoder.ReadValue()
	if err == nil && string(raw) != "null" && string(raw) != `""` {
		return errors.New("text where an object belongs")
	}
	return err
}
