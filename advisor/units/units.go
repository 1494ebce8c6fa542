// Package units writes and reads amounts as people do.
package units

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

func scale(mb int64) (divisor float64, unit string) {
	switch size := max(mb, -mb); {
	case size >= 10<<20:
		return 1 << 20, "TiB"
	case size >= 1<<10:
		return 1 << 10, "GiB"
	}
	return 1, "MiB"
}

func short(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', 1, 64), ".0")
}

// Memory writes an amount of MiB, as in "1.5 GiB".
func Memory(mb int64) string {
	divisor, unit := scale(mb)
	return short(float64(mb)/divisor) + " " + unit
}

// MemoryOf writes a part and its whole in one unit, as in "36 of 38 GiB" with the separator " of ".
func MemoryOf(part int64, separator string, whole int64) string {
	divisor, unit := scale(max(part, whole))
	return short(float64(part)/divisor) + separator + short(float64(whole)/divisor) + " " + unit
}

// JVM writes an amount of MiB as Spark reads it: "19g" or "7424m".
func JVM(mb int64) string {
	if mb%1024 == 0 && mb > 0 {
		return strconv.FormatInt(mb/1024, 10) + "g"
	}
	return strconv.FormatInt(mb, 10) + "m"
}

// Duration writes a time span in its largest unit, rounded down.
func Duration(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	case d >= 2*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d >= time.Minute:
		return fmt.Sprintf("%dm", d/time.Minute)
	}
	return fmt.Sprintf("%ds", max(0, d/time.Second))
}

// Count writes a number with a noun in the right form.
func Count[N int | int64](n N, noun string) string {
	return fmt.Sprintf("%d %s", n, Agree(n, noun, noun+"s"))
}

// Agree picks the wording for one or for many.
func Agree[N int | int64](n N, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// List joins the first few items and counts the rest.
func List(items []string, most int) string {
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	if len(items) > 1 {
		return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
	}
	return strings.Join(items, "")
}

// MaxMemoryMB is the largest size that is accepted, 64 TiB.
const MaxMemoryMB = 64 << 20

var sizePattern = regexp.MustCompile(`^(-?\d*\.?\d+)\s*(?:([kmgt])(?:i?b?))?$`)

// ParseMemory reads a size such as 64g, 64GB, "64 GiB" or 1.5t into MiB. Units are powers of 1024, as in YARN and Spark.
func ParseMemory(text string) (int64, error) {
	match := sizePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return 0, errors.New("not a size; write it like 64g, 1.5t or 4096m")
	}
	value, _ := strconv.ParseFloat(match[1], 64)
	mb := value * math.Pow(1024, float64(strings.Index("kmgt", match[2])-1))
	switch {
	case value <= 0:
		return 0, errors.New("a size must be above zero")
	case match[2] == "":
		return 0, fmt.Errorf("a bare number is ambiguous; write %[1]sm or %[1]sg", match[1])
	case mb < 1 || mb > MaxMemoryMB:
		return 0, errors.New("a size must be between 1m and 64t")
	}
	return int64(mb), nil
}

var daysPattern = regexp.MustCompile(`^(\d{1,4})d`)

// ParseDuration reads a time span above zero, such as 90s, 1h30m or 2d.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	text = daysPattern.ReplaceAllStringFunc(text, func(days string) string {
		count, _ := strconv.Atoi(strings.TrimSuffix(days, "d"))
		return strconv.Itoa(24*count) + "h"
	})
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New("not a time span above zero; write it like 90s, 15m, 1h30m or 2d")
	}
	return duration, nil
}
