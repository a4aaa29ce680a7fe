package inflight

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func request(t *testing.T, budget *Budget) context.Context {
	ctx, _ := budget.Begin(t.Context())
	return ctx
}

func TestNoRequestWaitsBehindLargerOnes(t *testing.T) {
	g, budget := NewWithT(t), NewBudget()
	large, share := budget.Begin(t.Context())
	g.Expect(Acquire(large, 10*largeWork)).To(Succeed(), "a value over the budget is served alone")
	g.Expect(TryAcquire(request(t, budget), maxMedium+1)).To(BeFalse())
	for range mediumWork / maxMedium {
		g.Expect(TryAcquire(request(t, budget), maxMedium)).To(BeTrue())
	}
	g.Expect(TryAcquire(request(t, budget), maxSmall+1)).To(BeFalse())
	g.Expect(TryAcquire(request(t, budget), maxSmall)).To(BeTrue())

	waited := make(chan error)
	go func() { waited <- Acquire(request(t, budget), largeWork) }()
	share.Release()
	g.Expect(<-waited).To(Succeed())
	g.Expect(TryAcquire(large, largeWork)).To(BeTrue(), "work that outlives its request is not counted")
}

func TestRequestsThatGrowDoNotWaitForEachOther(t *testing.T) {
	g, budget := NewWithT(t), NewBudget()
	var shares []*Share
	var requests []context.Context
	for range largeWork / minLarge {
		ctx, share := budget.Begin(t.Context())
		g.Expect([]bool{TryAcquire(ctx, maxMedium), TryAcquire(ctx, minLarge)}).To(HaveEach(BeTrue()))
		requests, shares = append(requests, ctx), append(shares, share)
	}
	for i, ctx := range requests {
		g.Expect(TryAcquire(ctx, maxStream)).To(BeTrue())
		shares[i].Release()
	}
	g.Expect([]bool{budget.work.medium.TryAcquire(mediumWork), budget.work.large.TryAcquire(largeWork)}).To(HaveEach(BeTrue()))
}

func TestStalledUploadsDoNotBlockWork(t *testing.T) {
	g, budget := NewWithT(t), NewBudget()
	upload := func(ctx context.Context) error {
		ctx, share := budget.Begin(ctx)
		_, err := share.Body(ctx, io.NopCloser(strings.NewReader("{}")), maxStream).Read(make([]byte, 1))
		return err
	}
	for range largeUploads / maxStream {
		g.Expect(upload(t.Context())).To(Succeed())
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(upload(cancelled)).To(MatchError(ErrBusy))
	g.Expect(TryAcquire(request(t, budget), largeWork)).To(BeTrue())
}

func TestOnlyTheAnswerToAWriteIsReadOverBudget(t *testing.T) {
	g, budget, text := NewWithT(t), NewBudget(), strings.Repeat("a", 2*maxMedium)
	g.Expect(Acquire(request(t, budget), largeWork)).To(Succeed())
	for _, length := range []int64{2 * maxMedium, -1} {
		read := func(isWrite bool) ([]byte, error) {
			ctx, cancel := context.WithTimeout(request(t, budget), 20*time.Millisecond)
			defer cancel()
			return io.ReadAll(Answer(ctx, &http.Response{Body: io.NopCloser(strings.NewReader(text)), ContentLength: length}, isWrite))
		}
		_, err := read(false)
		g.Expect(err).To(MatchError(ErrBusy))
		g.Expect(read(true)).To(HaveLen(len(text)))
	}
}

func TestARequestThatPausesHoldsNothingUntilItReadsAgain(t *testing.T) {
	g, budget := NewWithT(t), NewBudget()
	waiting := request(t, budget)
	g.Expect(Acquire(waiting, largeWork)).To(Succeed())
	Yield(waiting)
	other, share := budget.Begin(t.Context())
	g.Expect([]bool{TryAcquire(other, largeWork), TryAcquire(waiting, largeWork)}).To(Equal([]bool{true, false}))
	share.Release()
	g.Expect(TryAcquire(waiting, largeWork)).To(BeTrue())
}
