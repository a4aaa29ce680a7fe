//go:build unix

package ranker

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"testing"
	"time"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// watchMemory samples the memory that the Go runtime holds from the system, including garbage.
func watchMemory() (peakMiB func() float64) {
	debug.FreeOSMemory()
	stop, result := make(chan struct{}), make(chan uint64)
	go func() {
		samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
		var peak uint64
		for {
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() float64 {
		close(stop)
		return float64(<-result) / (1 << 20)
	}
}

// BenchmarkTrain fails if training exceeds its budget: 10 s and 200 MiB for 5,000 labels, and twelve times the
// cost for ten times the labels. It measures CPU time, which a busy machine does not inflate.
func BenchmarkTrain(b *testing.B) {
	var lastSeconds, lastPeak float64
	for _, labels := range []int{500, 5000, 50000} {
		b.Run(fmt.Sprint(labels, "-labels"), func(b *testing.B) {
			candidates, labelled := newCorpus(150).station(labels)
			peakMiB, began := watchMemory(), cpuTime(b)
			var m *Model
			for b.Loop() {
				m = train(b, candidates, labelled...)
			}
			seconds, peak := (cpuTime(b)-began).Seconds()/float64(b.N), peakMiB()
			b.ReportMetric(seconds, "cpu-s/op")
			b.ReportMetric(peak, "peak-MiB")
			b.ReportMetric(float64(len(marshal(b, m)))/(1<<20), "model-MiB")
			if labels == 5000 && (seconds > 10 || peak > 200) {
				b.Errorf("%.1f s and %.0f MiB exceed the budget", seconds, peak)
			}
			if lastSeconds > 0 && (seconds > 12*lastSeconds || peak > 12*lastPeak) {
				b.Errorf("ten times the labels took %.1f times the time and %.1f times the memory", seconds/lastSeconds, peak/lastPeak)
			}
			lastSeconds, lastPeak = seconds, peak
		})
	}
}

// BenchmarkScore fails if a request takes more than its budget of 1 ms.
func BenchmarkScore(b *testing.B) {
	c := newCorpus(150)
	candidates, labelled := c.station(5000)
	m, requests := train(b, candidates, labelled...), c.requests(1000)
	runtime.GC()
	b.ReportAllocs()
	began := cpuTime(b)
	for i := 0; b.Loop(); i++ {
		scores(b, m, requests[i%len(requests)].Text)
	}
	each := (cpuTime(b) - began) / time.Duration(b.N)
	b.ReportMetric(float64(each.Microseconds()), "cpu-µs/op")
	if b.N >= len(requests) && each > time.Millisecond {
		b.Errorf("%v exceeds the budget", each)
	}
}
