package transcript

import (
	"math"
	"strconv"
	"strings"
	"time"
)

var (
	timeFields = []string{"timestamp", "created_at", "createdAt", "created", "create_time", "start_time", "startTime", "started_at", "time", "ts"}
	// A layout also accepts a fraction of a second.
	timeLayouts = []string{
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05 Z07:00",
		"2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
	}
)

// Unix times between these are from 2001 to 2286. A number outside them in every unit is something else, such as a duration.
const minUnixSeconds, maxUnixSeconds = 1e9, 1e10

// timeOf returns the time of a message or a conversation, or zero.
func timeOf(v value) time.Time {
	for _, holder := range []value{v, v.get("metadata")} {
		for _, field := range timeFields {
			if written := holder.get(field); !written.isNull() {
				if at, ok := parseTime(strings.TrimSpace(written.label())); ok {
					return at.UTC()
				}
			}
		}
	}
	return time.Time{}
}

func parseTime(written string) (time.Time, bool) {
	if len(written) >= len(time.DateOnly) && written[4] == '-' {
		if written = strings.ToUpper(written); len(written) > len(time.DateOnly) && written[len(time.DateOnly)] == ' ' {
			written = strings.Replace(written, " ", "T", 1)
		}
		for _, layout := range timeLayouts {
			if at, err := time.Parse(layout, written); err == nil {
				return at, true
			}
		}
		return time.Time{}, false
	}
	number, err := strconv.ParseFloat(written, 64)
	for _, perSecond := range []float64{1, 1e3, 1e6, 1e9} {
		if seconds := number / perSecond; err == nil && seconds >= minUnixSeconds && seconds < maxUnixSeconds {
			return time.UnixMicro(int64(math.Round(seconds * 1e6))), true
		}
	}
	return time.Time{}, false
}
