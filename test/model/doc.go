// Package model makes up stations and hostile conversations, plays them on the real engine, and holds
// it to a second, small reading of docs/journeys.md. The model shares no logic with the engine: it
// sees only answers, the audit log, the admin's view and what the tool server gets.
//
// A new rule is an entry of features, which writes it into stations; of actions, if someone has a
// new move; and of lineRules or callInvariants, which say what it forbids.
package model
