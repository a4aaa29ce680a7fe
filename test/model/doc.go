// Package model generates stations and hostile conversations, plays them on the real engine, and checks the engine
// against a small, independent implementation of docs/journeys.md. The model shares no logic with the engine. It
// sees only answers, the audit log, the admin's view and what the tool server receives.
//
// To add a rule, add an entry to features, which puts it into generated stations; to actions, if it allows a new
// move; and to lineRules or callInvariants, which say what it forbids.
package model
