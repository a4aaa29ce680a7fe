package patterns

import (
	"cmp"
	"encoding/json"
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strings"

	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/internal/exactjson"
)

// These limits bound the memory and the time that arguments take. What lies past them ties no calls together.
const (
	maxArgumentDepth                    = 3
	maxUseArguments, maxUseValues       = 32, 64
	maxArguments, maxValues, maxMatches = 4096, 256, 100_000
)

var argumentName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_-]{0,62}$`)

// argument is one argument of a skill. The path of a nested one has dots.
type argument struct{ skill, path string }

func (a argument) compare(b argument) int {
	return cmp.Or(cmp.Compare(a.skill, b.skill), cmp.Compare(a.path, b.path))
}

// argumentUse holds the hashes of the values that an argument has had in one room, and counts the calls that had one of them.
type argumentUse struct {
	values []uint64
	calls  int
}

func (u *skillUse) addArguments(prefix string, args map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !argumentName.MatchString(name) {
			continue
		}
		if nested, isObject := args[name].(map[string]any); isObject && strings.Count(prefix, ".")+1 < maxArgumentDepth {
			u.addArguments(prefix+name+".", nested)
		} else if canIdentify(args[name]) {
			u.addValue(prefix+name, hashOf(args[name]))
		}
	}
}

func (u *skillUse) addValue(path string, value uint64) {
	use := u.arguments[path]
	if use == nil {
		if len(u.arguments) == maxUseArguments {
			return
		}
		use = &argumentUse{}
		u.arguments[path] = use
	}
	if !slices.Contains(use.values, value) {
		if len(use.values) == maxUseValues {
			return
		}
		use.values = append(use.values, value)
	}
	use.calls++
}

// canIdentify reports whether a value could say what a call is about. Two redacted values look equal, but may not be.
func canIdentify(value any) bool {
	switch value := value.(type) {
	case json.Number:
		return expression.CheckNumbers(value) == nil
	case string:
		return value != "" && !strings.Contains(value, expression.Redacted) && !expression.HasWithheld(value)
	default:
		return false
	}
}

// hashOf is the same for values that a subject takes as equal, such as 7 and 7.0 but not "7".
func hashOf(value any) uint64 {
	hash := fnv.New64a()
	hash.Write(exactjson.Encode(expression.MapNumbers(value, expression.Shortest)))
	return hash.Sum64()
}

// argumentCounts holds what all rooms show about the arguments.
type argumentCounts struct {
	// varieties has an entry for each argument of a write.
	varieties map[argument]*variety
	// matches counts the rooms in which the two arguments of a pair were about the same things.
	matches map[[2]argument]int
}

// variety counts how often an argument has had a value in a room, in all and for each of its first values.
type variety struct {
	total  int
	counts map[uint64]int
}

func newArgumentCounts() argumentCounts {
	return argumentCounts{varieties: map[argument]*variety{}, matches: map[[2]argument]int{}}
}

func pairOf(a, b argument) [2]argument {
	if a.compare(b) > 0 {
		a, b = b, a
	}
	return [2]argument{a, b}
}

func (c argumentCounts) add(uses []*skillUse) {
	for i, use := range uses {
		for path, own := range use.arguments {
			name := argument{use.skill.Name, path}
			if use.skill.IsWrite() {
				c.countValues(name, own.values)
			}
			for _, earlier := range uses[:i] {
				for earlierPath, other := range earlier.arguments {
					if use.isCovered(own, other) && earlier.alwaysHas(other) || earlier.isCovered(other, own) && use.alwaysHas(own) {
						c.countMatch(pairOf(name, argument{earlier.skill.Name, earlierPath}))
					}
				}
			}
		}
	}
}

// isCovered reports whether these are writes, each about something that the other argument names too. The other
// skill may be about more, since an agent can read several orders and refund only one.
func (u *skillUse) isCovered(own, other *argumentUse) bool {
	return u.skill.IsWrite() && u.alwaysHas(own) && !slices.ContainsFunc(own.values, func(value uint64) bool { return !slices.Contains(other.values, value) })
}

// alwaysHas is false if a write went without the argument, which a subject would refuse. It never refuses a read.
func (u *skillUse) alwaysHas(argument *argumentUse) bool {
	return !u.skill.IsWrite() || argument.calls == u.calls
}

func (c argumentCounts) countMatch(pair [2]argument) {
	if c.matches[pair] > 0 || len(c.matches) < maxMatches {
		c.matches[pair]++
	}
}

func (c argumentCounts) countValues(name argument, values []uint64) {
	v := c.varieties[name]
	if v == nil {
		if len(c.varieties) == maxArguments {
			return
		}
		v = &variety{counts: map[uint64]int{}}
		c.varieties[name] = v
	}
	for _, value := range values {
		if v.total++; v.counts[value] > 0 || len(v.counts) < maxValues {
			v.counts[value]++
		}
	}
}
