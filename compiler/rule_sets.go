package compiler

import (
	"slices"

	"k8s.io/utils/ptr"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
)

// ruleSet is one of the Station's rule sets.
type ruleSet struct {
	spec *v1alpha1.RuleSet
	at   location
	// refused is true if it has an error of its own. The skills that list it do not repeat that error.
	refused bool
}

// definition is a plan.Definition under construction.
type definition struct {
	*plan.Definition
	at location
	// source is the list of rules that it is written in, and index is its position among the lookups or the values there.
	source *v1alpha1.RuleSet
	index  int
	// Either lookup or value is set.
	lookup *v1alpha1.Lookup
	value  *v1alpha1.NamedValue
}

// definitionLists has the field in which the definitions of each variable are written, and definitionNouns what one is called.
var (
	definitionLists = map[expression.Variable]string{expression.Lookup: "lookups", expression.Values: "values"}
	definitionNouns = map[expression.Variable]string{expression.Lookup: "lookup", expression.Values: "value"}
)

func definitionsOf(at location, source *v1alpha1.RuleSet) (all []*definition) {
	for i := range source.Lookups {
		named := &plan.Definition{Variable: expression.Lookup, Name: source.Lookups[i].Name}
		all = append(all, &definition{Definition: named, at: at.entry("lookups", i), source: source, index: i, lookup: &source.Lookups[i]})
	}
	for i := range source.Values {
		named := &plan.Definition{Variable: expression.Values, Name: source.Values[i].Name}
		all = append(all, &definition{Definition: named, at: at.entry("values", i), source: source, index: i, value: &source.Values[i]})
	}
	return all
}

// resolveRuleSets checks what can be checked of each rule set without a skill.
func (s *station) resolveRuleSets() {
	for i := range s.spec.RuleSets {
		set, before := &ruleSet{spec: &s.spec.RuleSets[i], at: s.at.entry("ruleSets", i)}, len(s.findings.refusals)
		refuseDuplicates(set.at, "lookups", set.spec.Lookups, func(l v1alpha1.Lookup) string { return l.Name })
		refuseDuplicates(set.at, "values", set.spec.Values, func(v v1alpha1.NamedValue) string { return v.Name })
		c := s.exprContext(guardVariables.and(expression.Item))
		for _, d := range definitionsOf(set.at, set.spec) {
			d.compile(c)
		}
		for j, guard := range set.spec.Guards {
			c.condition(set.at.entry("guards", j).field("check"), guard.Check)
			c.text(set.at.entry("guards", j).field("message"), guard.Message)
		}
		if set.refused = len(s.findings.refusals) > before || set.at.hasSchemaError(); s.ruleSets[set.spec.Name] == nil {
			s.ruleSets[set.spec.Name] = set
		}
	}
}

// compile compiles the definition's expressions. c is the context of the guards.
func (d *definition) compile(c exprContext) {
	if c.defining = d; d.value != nil {
		d.Value = c.template(d.at.field("value"), &d.value.Value)
		return
	}
	c.variables = lookupVariables
	d.Lookup = &plan.Lookup{Name: d.Name, ForEach: c.list(d.at.field("forEach"), d.lookup.ForEach), Lock: ptr.Deref(d.lookup.Lock, true)}
	if d.lookup.ForEach != nil {
		c = c.with(expression.Each)
	}
	d.Lookup.Call = c.call(d.at, &d.lookup.ToolCall)
}

// ruleSource is a rule set that a skill lists, or the skill's own rules.
type ruleSource struct {
	at   location
	spec *v1alpha1.RuleSet
}

func (k *skill) ruleSources() (sources []ruleSource) {
	s := k.station
	for i, name := range k.spec.RuleSets {
		switch at, set := k.at.entry("ruleSets", i), s.ruleSets[name]; {
		case slices.Index(k.spec.RuleSets, name) < i:
			at.refuse(DuplicateName, ScopeObject, "the rule set %q is listed twice: remove one", name)
		case set == nil && !s.at.hasSchemaErrorIn("ruleSets"):
			at.refuse(UnknownRuleSet, ScopeStation, "the station has no rule set %q, so its rules would not apply: %s",
				name, withSuggestion(closestName(s.findings, name, s.ruleSets), "add it to the Station's spec.ruleSets"))
			fallthrough
		case set == nil || set.refused:
			k.definitionsIncomplete = true
		default:
			at.shared = &sharedField{ruleSet: set}
			sources = append(sources, ruleSource{at, set.spec})
		}
	}
	return append(sources, ruleSource{k.at, &v1alpha1.RuleSet{Lookups: k.spec.Lookups, Values: k.spec.Values, Guards: k.spec.Guards}})
}

// resolveRules compiles the lookups, values and guards of the skill and of its rule sets.
func (k *skill) resolveRules() {
	k.definitions = map[expression.Variable]map[string]*definition{expression.Lookup: {}, expression.Values: {}}
	k.definitionsIncomplete = k.at.hasSchemaErrorIn("ruleSets", "lookups", "values")
	sources := k.ruleSources()
	var all []*definition
	for _, source := range sources {
		for _, d := range definitionsOf(source.at, source.spec) {
			k.declare(d)
			all = append(all, d)
		}
	}
	c := k.exprContext(guardVariables)
	if k.hasOffers() || k.at.hasSchemaErrorIn("kinds") {
		c = c.with(expression.Item)
	}
	for _, d := range all {
		if d.compile(c); d.Lookup != nil {
			k.Lookups = append(k.Lookups, d.Lookup)
		}
	}
	k.orderDefinitions(all)
	for _, source := range sources {
		k.Guards = append(k.Guards, c.guards(source.at, "guards", source.spec.Guards)...)
	}
}

func (k *skill) declare(d *definition) {
	switch other, at := k.definitions[d.Variable][d.Name], d.at.field("name"); {
	case other == nil:
		k.definitions[d.Variable][d.Name] = d
		return
	case other.source == d.source:
		at.refuse(DuplicateName, ScopeObject, "%q is already the name of %s[%d], and names must be unique: rename or remove one", d.Name, definitionLists[d.Variable], other.index)
	default:
		at.refuse(DuplicateName, ScopeStation, "the skill already has a %s %q from the rule set %q, and names must be unique: rename or remove one",
			definitionNouns[d.Variable], d.Name, other.source.Name)
	}
	k.definitionsIncomplete = true
}

func (c exprContext) readDefinition(at location, variable expression.Variable, name string) {
	k, noun, scope := c.skill, definitionNouns[variable], ScopeObject
	if len(k.spec.RuleSets) > 0 {
		scope = ScopeStation
	}
	switch read := k.definitions[variable][name]; {
	case k.definitionsIncomplete:
	case read == nil:
		at.refuse(ExpressionInvalid, scope, "the skill has no %s %q, so there would be nothing to read: %s",
			noun, name, withSuggestion(closestName(at.findings, name, k.definitions[variable]), "add it to spec."+definitionLists[variable]))
	case c.defining != nil && c.defining.comesBefore(read):
		at.refuse(ExpressionInvalid, ScopeObject, "the %[1]s %[2]q does not come before this one, so it would not be available yet: read only earlier %[1]ss", noun, name)
	}
}

// comesBefore reports whether other is this definition, or a later one of the same list.
func (d *definition) comesBefore(other *definition) bool {
	return d.source == other.source && d.Variable == other.Variable && d.index <= other.index
}

// orderDefinitions puts each definition after those that it reads, and refuses a loop. Lookups and values can read
// each other, and so can rule sets, so the written order is not enough.
func (k *skill) orderDefinitions(all []*definition) {
	entered := map[*definition]bool{}
	var place func(d *definition)
	place = func(d *definition) {
		entered[d] = true
		for _, other := range all {
			switch {
			case !other.IsReadBy(d.Reads()) || d.comesBefore(other) || slices.Contains(k.Definitions, other.Definition):
			case !entered[other]:
				place(other)
			case !k.definitionsIncomplete:
				d.at.refuse(ExpressionInvalid, ScopeStation, "the %s %q reads the %s %q, which needs it in turn, so neither could be worked out: remove one of these reads",
					definitionNouns[d.Variable], d.Name, definitionNouns[other.Variable], other.Name)
			}
		}
		k.Definitions = append(k.Definitions, d.Definition)
	}
	for _, d := range all {
		if !entered[d] {
			place(d)
		}
	}
}
