//go:build linux

package bench

import (
	"database/sql"
	"fmt"
	"testing"
	"time"

	"convoy.dev/convoy/runtime/store/storetest"
	"convoy.dev/convoy/test/need"
	"convoy.dev/convoy/test/rig"
)

// BenchmarkDatabase measures what a call costs the PostgreSQL server, which must be on this machine.
func BenchmarkDatabase(b *testing.B) {
	need.Postgres(b)
	tools, _ := startRole(b, "tools", "127.0.0.1:0", "")
	location := storetest.Location(b)
	gateway := startConvoy(b, tools, location, 10)
	db, err := sql.Open("pgx", location)
	rig.Must(b, err)
	defer db.Close()
	for _, load := range workloads("PostgreSQL", gateway) {
		measure(b, load, 32, *turn) // Fill the connection pool first, because the CPU time of a backend that has exited cannot be read.
		cpuBefore, walBefore := serverUsage(b, db)
		calls := int64(measure(b, load, 32, time.Duration(*rounds)**turn).calls)
		cpu, wal := serverUsage(b, db)
		fmt.Printf("%s: %s of the server's CPU and %d bytes of WAL a call\n",
			load.name, ((cpu - cpuBefore) / time.Duration(calls)).Round(time.Microsecond), (wal-walBefore)/calls)
	}
}

// serverUsage returns the CPU time of the server's processes, and how much WAL it has written.
func serverUsage(b *testing.B, db *sql.DB) (cpu time.Duration, wal int64) {
	rows, err := db.Query(`SELECT pid, (pg_current_wal_lsn() - '0/0')::bigint FROM pg_stat_activity`)
	rig.Must(b, err)
	defer rows.Close()
	for rows.Next() {
		var pid int
		rig.Must(b, rows.Scan(&pid, &wal))
		cpu += rig.CPUTime(pid)
	}
	rig.Must(b, rows.Err())
	return cpu, wal
}
