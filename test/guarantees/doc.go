// Package guarantees holds one named test for each thing that a playbook guarantees, and for each
// way of writing one that loading refuses.
package guarantees
