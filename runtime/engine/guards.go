package engine

import (
	"errors"
	"slices"

	"convoy.dev/convoy/compiler/plan"
	"convoy.dev/convoy/expression"
	"convoy.dev/convoy/runtime/engine/journey"
	"convoy.dev/convoy/runtime/protocol/refusal"
)

// failedGuard is a guard's refusal, with the values that the guard could read.
type failedGuard struct {
	refused *refusal.Refusal
	env     expression.Env
}

func lockModeOf(skill *plan.Skill) LockMode {
	if skill.Immediate {
		return LockOrWait
	}
	return NoLock
}

func skillGuardsHold(c *Command, s *subject) outcome {
	guards := s.skill.Guards
	if s.is == offersCall { // A guard that reads $item has nothing to check until an offer is picked.
		guards = slices.DeleteFunc(slices.Clone(guards), func(guard plan.Guard) bool {
			return expression.Uses(guard.Reads, expression.Item)
		})
	}
	return c.checkGuards(s, guards)
}

func taskGuardsHold(c *Command, s *subject) outcome {
	if s.skill.Write != nil { // The task is about the skill's writes.
		return proceed
	}
	return c.checkGuards(s, c.state.TaskGuards(s.line))
}

// guardsStillHold runs all of a line's guards again, just before it is sent.
func guardsStillHold(c *Command, s *subject) outcome {
	if s.lookups == nil { // Its lookups may have other arguments than at its last check.
		delete(c.submit.locks, s.line)
	}
	return c.checkGuards(s, c.state.GuardsOf(s.line))
}

// skipIfStillLocked skips the guards of an unknown call whose locks have not ended. No other write has
// passed those guards since, and the call itself may have made them false.
func skipIfStillLocked(c *Command, s *subject) outcome {
	unknown := s.line.UnknownCall()
	if unknown == nil || !unknown.Locked {
		return proceed
	}
	switch locks := reply[ExtendLocks](c); {
	case locks == nil:
		return ask(&ExtendLocks{CallKey: unknown.Key})
	case locks.Err != nil:
		return refuse(refusal.LookupBusy.With())
	case locks.Extended:
		s.is &^= lineToSend
	}
	return proceed
}

// checkGuards runs guards in order, and makes each lookup just before it is first read.
func (c *Command) checkGuards(s *subject, guards []plan.Guard) outcome {
	if s.lookups == nil {
		s.lookups = c.newLookups(s)
	}
	for ; s.nextGuard < len(guards); s.nextGuard++ {
		guard := guards[s.nextGuard]
		switch need, err := s.lookups.resolve(guard.OfSkill(guard.Check.Reads()), s.lock); {
		case need != nil:
			return ask(need)
		case errors.Is(err, ErrLockWaited):
			return continueWith(guardsThenSend()...)
		case errors.Is(err, journey.ErrLockTaken):
			return refuse(refusal.LookupBusy.With())
		case err != nil:
			s.lookups.resolveValues(guard.OfSkill(guard.Text.Reads()))
			unchecked := journey.GuardRefusal(guard, c.state.EnvForGuard(guard, s.line, s.progress, s.lookups.env), err)
			return refuse(lookupRefusal(s.skill, err, unchecked).Because(guard.Rule, err))
		}
		env := c.state.EnvForGuard(guard, s.line, s.progress, s.lookups.env)
		if holds, err := guard.Check.Holds(env); !holds {
			if need := s.lookups.resolveWhatItCan(guard.OfSkill(guard.Text.Reads())); need != nil {
				return ask(need)
			}
			c.failedGuard = failedGuard{journey.GuardRefusal(guard, env, err), env}
			return refuse(c.failedGuard.refused)
		}
	}
	s.nextGuard = 0
	return proceed
}
