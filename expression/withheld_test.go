package expression_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"convoy.dev/convoy/expression"
)

func watchedCard(watch *expression.Watch) expression.Env {
	return expression.Env{}.Watched(watch).With(expression.Args, map[string]any{"card": map[string]any{"number": expression.Withheld, "brand": "visa"}})
}

func TestAWatchNoticesOnlyTheConditionsThatNeedAWithheldValue(t *testing.T) {
	for source, needsIt := range map[string]bool{
		"$args.card.brand == 'visa'": false, "'number' in keys($args.card)": false, "$args.card.brand == 'visa' or $args.card.number == ''": false,
		"$args.card.number": true, "$args.card.number != ''": true, "len($args.card.number) > 0": true, "'1' in values($args.card)": true,
		"$args.card == {number: '1', brand: 'visa'}": true, "upper($args.card.number) != ''": true, "'1' in [$args.card.number]": true,
	} {
		g, watch := NewWithT(t), &expression.Watch{}
		compiled, err := expression.Compile(source, expression.Args)
		g.Expect(err).To(Succeed())
		holds, err := compiled.Holds(watchedCard(watch))
		g.Expect([]bool{holds, err != nil, watch.Met == expression.Args}).To(Equal([]bool{!needsIt, needsIt, needsIt}), source)
	}
}

func TestDataThatIsBuiltFromAWithheldValueIsWithheld(t *testing.T) {
	g, watch, fields := NewWithT(t), &expression.Watch{}, expression.Fields{}
	for name, source := range map[string]string{"card": "$args.card", "last": "$args.card.number[-4:]", "brand": "$(upper($args.card.brand))"} {
		var err error
		fields[name], err = expression.CompileTemplate(source, expression.Args)
		g.Expect(err).To(Succeed())
	}
	g.Expect(fields.Object(watchedCard(watch))).To(Equal(map[string]any{
		"card": map[string]any{"number": expression.Withheld, "brand": "visa"}, "last": expression.Withheld, "brand": "VISA",
	}))
	g.Expect(watch.Met).To(BeEmpty())
}

func TestWithoutAWatchWithheldIsAnOrdinaryString(t *testing.T) {
	compiled, _ := expression.Compile("len($args.card.number) > 0", expression.Args)
	NewWithT(t).Expect(compiled.Holds(watchedCard(nil))).To(BeTrue())
}
