// Package yarnclient talks to a YARN ResourceManager and turns its replies into immutable snapshots.
// The differences between Hadoop releases and between the three schedulers end here.
package yarnclient

import (
	"github.com/go-json-experiment/json"

	"github.com/yarntop/yarntop/yarnclient/wire"
)

// Resource is an amount of memory, in MiB, and of vcores.
type Resource struct {
	MB     int64 `json:"memoryMB"`
	VCores int64 `json:"vcores"`
}

// Plus adds two resources.
func (r Resource) Plus(o Resource) Resource { return Resource{r.MB + o.MB, r.VCores + o.VCores} }

// Minus subtracts a resource. The result may be negative.
func (r Resource) Minus(o Resource) Resource { return Resource{r.MB - o.MB, r.VCores - o.VCores} }

// Times multiplies by a count.
func (r Resource) Times(n int64) Resource { return Resource{r.MB * n, r.VCores * n} }

// Scaled multiplies by a fraction and rounds down.
func (r Resource) Scaled(by float64) Resource {
	// The RM's percentages are float32: 30% arrives as 30.000002 or as 29.999998.
	const slack = 1 + 1e-6
	return Resource{int64(float64(r.MB) * by * slack), int64(float64(r.VCores) * by * slack)}
}

// Min is the smaller amount of each.
func (r Resource) Min(o Resource) Resource { return Resource{min(r.MB, o.MB), min(r.VCores, o.VCores)} }

// Max is the larger amount of each.
func (r Resource) Max(o Resource) Resource { return Resource{max(r.MB, o.MB), max(r.VCores, o.VCores)} }

// Maybe is a value that may be unknown, which is not the same as zero. In JSON it is the value or null.
type Maybe[T any] struct {
	Value T
	Known bool
}

// Known wraps a value that is known.
func Known[T any](value T) Maybe[T] { return Maybe[T]{value, true} }

// KnownIf wraps a value that is known on a condition.
func KnownIf[T any](known bool, value T) Maybe[T] {
	if known {
		return Known(value)
	}
	return Maybe[T]{}
}

// Or is the value, or the fallback when it is unknown.
func (m Maybe[T]) Or(fallback T) T {
	if m.Known {
		return m.Value
	}
	return fallback
}

// MarshalJSON implements json.Marshaler.
func (m Maybe[T]) MarshalJSON() ([]byte, error) {
	if !m.Known {
		return []byte("null"), nil
	}
	return json.Marshal(m.Value, wire.Options)
}

type wireResource struct {
	Memory wire.Number `json:"memory"`
	VCores wire.Number `json:"vCores"`
}

func (w wireResource) resource() Resource     { return resourceOf(w.Memory, w.VCores) }
func (w wireResource) maybe() Maybe[Resource] { return KnownIf(w.Memory.Set, w.resource()) }

func resourceOf(mb, vcores wire.Number) Resource { return Resource{mb.Int(), vcores.Int()} }
