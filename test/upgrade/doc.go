// Package upgrade opens what each released version of Convoy has stored: a SQLite file, a PostgreSQL
// database and a backup. They are in testdata, one folder for each format, and are never written again.
package upgrade
