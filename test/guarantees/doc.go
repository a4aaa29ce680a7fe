// Package guarantees has one named test for each guarantee of a playbook, and for each kind of invalid playbook
// that loading refuses.
package guarantees
