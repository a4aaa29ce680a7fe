// Package upgrade tests that what each released version of Convoy stored can still be opened: a SQLite file, a
// PostgreSQL database and a backup. They are in testdata, with one folder for each format, and are never
// regenerated.
package upgrade
