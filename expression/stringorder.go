package expression

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

var (
	errOrderOfDigits = errors.New("strings with digits cannot be ordered, unless both are ISO dates or both are ISO times: " +
		"use float() for a number, or date() for a date in another format")
	errSortOfNumbers = errors.New(`these strings are all numbers, and "10" would come before "9": use float(), as in sortBy(float(#))`)
)

// compareStrings refuses to order strings with digits alphabetically, because "1000.00" would be less than "34.90".
func compareStrings(a, b string) (int, error) {
	if !strings.ContainsFunc(a, unicode.IsDigit) && !strings.ContainsFunc(b, unicode.IsDigit) {
		return strings.Compare(a, b), nil
	}
	left, right := parseISO(a), parseISO(b)
	if !left.comparesWith(right) {
		return 0, errOrderOfDigits
	}
	return left.compare(right), nil
}

// sortOrder chooses how sort and sortBy compare these keys. Strings such as ids and names are sorted
// alphabetically, even if they contain digits.
func sortOrder(keys []any) (func(i, j int) (int, error), error) {
	if len(keys) < 2 || slices.ContainsFunc(keys, func(key any) bool { _, isString := key.(string); return !isString }) {
		return strictOrder(keys)
	}
	if !slices.ContainsFunc(keys, func(key any) bool { return !readsAsNumber(key.(string)) }) {
		return nil, errSortOfNumbers
	}
	times := make([]isoTime, len(keys))
	for i, key := range keys {
		if times[i] = parseISO(key.(string)); !times[i].comparesWith(times[0]) {
			return func(i, j int) (int, error) { return strings.Compare(keys[i].(string), keys[j].(string)), nil }, nil
		}
	}
	return func(i, j int) (int, error) { return times[i].compare(times[j]), nil }, nil
}

// strictOrder compares keys as < does.
func strictOrder(keys []any) (func(i, j int) (int, error), error) {
	return func(i, j int) (int, error) { return compare(keys[i], keys[j]) }, nil
}

func readsAsNumber(text string) bool {
	_, err := decimal(json.Number(strings.TrimSpace(text)))
	return err == nil
}

// isoTime is an ISO 8601 date, time of day, or both. The zero value represents a string that is none of these.
type isoTime struct {
	// clock is the date and time as they are written, without the offset.
	clock  time.Time
	offset time.Duration

	hasMonth, hasDay, hasTime, hasZone bool
}

// maxISOLength avoids running the pattern on long strings.
const maxISOLength = 48

var isoPattern = regexp.MustCompile(`^(?:(\d{4})-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?` +
	`(?:(?:^|[Tt ])([01]\d|2[0-4]):([0-5]\d)(?::([0-5]\d|60)(?:[.,](\d+))?)?(?:([Zz])|([+-])(\d\d)(?::?(\d\d))?)?)?$`)

func parseISO(text string) isoTime {
	if len(text) > maxISOLength {
		return isoTime{}
	}
	parts := isoPattern.FindStringSubmatch(text)
	if parts == nil {
		return isoTime{}
	}
	const year, month, day, hour, minute, second, fraction, utc, sign, zoneHours, zoneMinutes = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11
	parts[fraction] = (parts[fraction] + "000000000")[:9]
	whole := func(part int) int {
		value, _ := strconv.Atoi(cmp.Or(parts[part], "0")) // The pattern matches only digits.
		return value
	}
	parsed := isoTime{
		clock: time.Date(whole(year), time.Month(max(whole(month), 1)), max(whole(day), 1),
			whole(hour), whole(minute), whole(second), whole(fraction), time.UTC),
		offset:   time.Duration(whole(zoneHours))*time.Hour + time.Duration(whole(zoneMinutes))*time.Minute,
		hasMonth: parts[month] != "", hasDay: parts[day] != "", hasTime: parts[hour] != "", hasZone: parts[utc] != "" || parts[sign] != "",
	}
	if parts[sign] == "-" {
		parsed.offset = -parsed.offset
	}
	return parsed
}

// comparesWith reports whether both have a date, or both are only a time of day.
func (t isoTime) comparesWith(other isoTime) bool {
	return t.hasMonth && other.hasMonth || !t.hasMonth && !other.hasMonth && t.hasTime && other.hasTime
}

// compare orders by instant if both times have a zone, and otherwise as written. A month comes before its first
// day, and a day comes before its midnight.
func (t isoTime) compare(other isoTime) int {
	if t.hasZone && other.hasZone {
		return t.clock.Add(-t.offset).Compare(other.clock.Add(-other.offset))
	}
	return cmp.Or(t.clock.Compare(other.clock), cmp.Compare(t.precision(), other.precision()))
}

func (t isoTime) precision() int {
	switch {
	case t.hasTime:
		return 2
	case t.hasDay:
		return 1
	default:
		return 0
	}
}
