package transcript

import "slices"

// ledger pairs results with calls. A turn is the calls that the model made together.
type ledger struct {
	made []Call
	// ids and answered have an entry for each call.
	ids      []string
	answered []bool
	// waiting holds, for each id, its unanswered calls in the latest turn that used it.
	waiting map[string][]int
	// turn is the first call of the latest turn, and open is its first unanswered call.
	turn, open int
	turnIsOver bool
}

func (l *ledger) reset() {
	*l = ledger{ids: l.ids[:0], answered: l.answered[:0], waiting: map[string][]int{}}
}

func (l *ledger) endTurn() { l.turnIsOver = true }

func (l *ledger) add(id string, call Call) {
	index := len(l.made)
	if l.turnIsOver {
		l.turn, l.open, l.turnIsOver = index, index, false
	}
	l.made, l.ids, l.answered = append(l.made, call), append(l.ids, id), append(l.answered, false)
	if id == "" {
		return
	}
	same := l.waiting[id]
	if len(same) > 0 && same[0] < l.turn { // Those calls were abandoned.
		same = nil
	}
	l.waiting[id] = append(same, index)
}

// answer returns the call that a result belongs to, or nil. The id and the tool are empty if the result does not give them.
func (l *ledger) answer(id, tool string) *Call {
	l.endTurn()
	if same := l.waiting[id]; len(same) > 0 {
		return l.take(same[max(0, slices.IndexFunc(same, func(i int) bool { return l.made[i].Tool == tool }))])
	}
	for l.open < len(l.made) && l.answered[l.open] {
		l.open++
	}
	for i := l.open; i < len(l.made); i++ {
		if !l.answered[i] && (id == "" || l.ids[i] == "") && (tool == "" || tool == l.made[i].Tool) {
			return l.take(i)
		}
	}
	return nil
}

// answerLatest returns the latest call, for one that carries its own result.
func (l *ledger) answerLatest() *Call { return l.take(len(l.made) - 1) }

func (l *ledger) take(index int) *Call {
	l.answered[index] = true
	if id := l.ids[index]; id != "" {
		l.waiting[id] = slices.DeleteFunc(l.waiting[id], func(i int) bool { return i == index })
	}
	return &l.made[index]
}
