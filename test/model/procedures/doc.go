// Package procedures is the model test for playbooks that read, branch, repeat and back out. It generates such
// stations, plays honest, careless and hostile conversations on the real engine, and looks for three things:
//
//   - a write that gets out against a rule (rules_test.go, on the evaluation in progress_test.go);
//   - an undo that is sent twice, out of order, without cause or not at all (undo_test.go);
//   - a dead end or a loop for an agent that does what the Next line of each answer says (follower_test.go).
//
// It also predicts the state of each step and the code of each refusal. The model shares no logic with the engine.
// It keeps its own record of what the tool server received and answered.
//
// A longer run with a new seed:
//
//	go test ./test/model/procedures -v -timeout 1h -rapid.seed 0 -rapid.checks 10000
package procedures
