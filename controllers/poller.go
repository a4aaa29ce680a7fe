package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"convoy.dev/convoy/runtime/guidance/calibration"
	"convoy.dev/convoy/runtime/protocol/status"
)

const (
	// After a change, a gateway is polled quickly at first, and then with exponential backoff.
	minPollInterval, maxPollInterval = 100 * time.Millisecond, 5 * time.Second
	pollTimeout                      = 10 * time.Second
	tokenLifetime                    = 20 * time.Minute

	// A tenant may control the pod, so its report is limited like any other untrusted input.
	maxReportBytes    = 1 << 20
	maxHeaderBytes    = 16 << 10
	maxUpstreams      = 64
	maxMissingTools   = 4096
	maxAuditedObjects = 4096
	maxFaultLength    = 300
	// maxChoiceBytes allows for the names of a playbook and a task.
	maxChoiceBytes = 512
)

// pollResult is a gateway's report, or the reason why there is none. It is empty until the first poll.
type pollResult struct {
	report  *status.Report
	failure string
}

// poller polls each gateway pod for its status in a separate goroutine, so that a reconcile never
// waits for a pod. It enqueues a station when a result changes.
type poller struct {
	client   client.Client
	operator Operator
	http     *http.Client

	mu     sync.Mutex
	launch func(client.ObjectKey, *podPoll)
	polls  map[client.ObjectKey][]*podPoll
}

// podPoll is the polling state of one pod. poller.mu guards revision and latest.
type podPoll struct {
	pod      types.UID
	url      string
	stop     context.CancelFunc
	pollNow  chan struct{}
	revision string
	latest   pollResult

	token          string
	refreshTokenAt time.Time
}

func newPoller(c client.Client, operator Operator) *poller {
	return &poller{
		client: c, operator: operator, polls: map[client.ObjectKey][]*podPoll{},
		http: &http.Client{
			// Use no proxy and follow no redirect, so that a tenant cannot make the operator call another URL.
			Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// start is a source.Func. The controller calls it before the first reconcile.
func (p *poller) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.launch = func(key client.ObjectKey, poll *podPoll) {
		ctx, stop := context.WithCancel(ctx)
		poll.stop = stop
		go p.pollLoop(ctx, key, poll, func() { queue.Add(reconcile.Request{NamespacedName: key}) })
	}
	return nil
}

// latest returns each pod's latest result without blocking. It starts polling these pods if needed,
// and stops polling the station's other pods.
func (p *poller) latest(key client.ObjectKey, pods []*corev1.Pod, revision string) []pollResult {
	p.mu.Lock()
	defer p.mu.Unlock()
	var (
		known   = p.polls[key]
		kept    []*podPoll
		results []pollResult
	)
	for _, pod := range pods {
		poll := &podPoll{pod: pod.UID, url: statusURL(pod), revision: revision, pollNow: make(chan struct{}, 1)}
		if i := slices.IndexFunc(known, func(k *podPoll) bool { return k.pod == poll.pod && k.url == poll.url }); i >= 0 {
			poll = known[i]
			known = slices.Delete(known, i, i+1)
		} else {
			p.launch(key, poll)
		}
		if poll.revision != revision {
			poll.revision = revision
			select {
			case poll.pollNow <- struct{}{}:
			default:
			}
		}
		kept, results = append(kept, poll), append(results, poll.latest)
	}
	for _, gone := range known {
		gone.stop()
	}
	if p.polls[key] = kept; kept == nil {
		delete(p.polls, key)
	}
	return results
}

func (p *poller) forget(key client.ObjectKey) { p.latest(key, nil, "") }

func (p *poller) pollLoop(ctx context.Context, key client.ObjectKey, poll *podPoll, changed func()) {
	for interval := minPollInterval; ; {
		report, err := p.fetchReport(ctx, key, poll)
		next := pollResult{report: report}
		if err != nil {
			next.failure = "the gateway's admin port returned no status: " + err.Error()
		}
		p.mu.Lock()
		// Error messages contain port numbers that vary, so two failures in a row do not count as a change.
		differs := !reflect.DeepEqual(poll.latest.report, report) || (poll.latest.failure == "") != (err == nil)
		if differs {
			poll.latest = next
		}
		p.mu.Unlock()
		if differs {
			changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-poll.pollNow:
			interval = minPollInterval
		case <-time.After(interval):
			interval = min(2*interval, maxPollInterval)
		}
	}
}

func (p *poller) fetchReport(ctx context.Context, key client.ObjectKey, poll *podPoll) (*status.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	if err := p.refreshToken(ctx, key, poll); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, poll.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+poll.token)
	response, err := p.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return readReport(response.Body)
}

// refreshToken requests a token that only this station accepts, so that the pod cannot use it elsewhere.
func (p *poller) refreshToken(ctx context.Context, key client.ObjectKey, poll *podPoll) error {
	if time.Now().Before(poll.refreshTokenAt) {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: p.operator.Namespace, Name: p.operator.ServiceAccount}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:         []string{status.Audience(key.Namespace, key.Name)},
		ExpirationSeconds: new(int64(tokenLifetime / time.Second)),
	}}
	if err := p.client.SubResource("token").Create(ctx, account, request); err != nil {
		return fmt.Errorf("requesting the operator's token: %w", err)
	}
	poll.token, poll.refreshTokenAt = request.Status.Token, time.Now().Add(tokenLifetime/2)
	return nil
}

// readReport decodes a report. It keeps only the fields that the controller uses, and limits their sizes.
func readReport(body io.Reader) (*status.Report, error) {
	var sent status.Report
	if err := json.NewDecoder(io.LimitReader(body, maxReportBytes)).Decode(&sent); err != nil {
		return nil, fmt.Errorf("the response is not a status report of at most %d KiB: %w", maxReportBytes>>10, err)
	}
	report := &status.Report{
		Revision:     sent.Revision,
		Model:        limitModel(sent.Model),
		Upstreams:    slices.Clone(sent.Upstreams[:min(len(sent.Upstreams), maxUpstreams)]),
		MissingTools: slices.Clone(sent.MissingTools[:min(len(sent.MissingTools), maxMissingTools)]),
	}
	if volume := sent.Volume; volume != nil && volume.CapacityBytes > 0 {
		report.Volume = inPercent(*volume)
	}
	if len(sent.WouldRefuse) <= maxAuditedObjects {
		report.WouldRefuse = sent.WouldRefuse
	}
	for _, door := range []calibration.Door{calibration.SeekGuidance, calibration.Write} {
		i := slices.IndexFunc(sent.Doors, func(e calibration.Evidence) bool { return e.Door == door })
		if i < 0 {
			continue
		}
		report.Doors = append(report.Doors, sent.Doors[i])
	}
	for _, choice := range sent.Choices[:min(len(sent.Choices), status.MaxChoices)] {
		repeated := slices.ContainsFunc(report.Choices, func(kept status.Choice) bool { return kept.Name == choice.Name })
		if !repeated && len(choice.Name) <= maxChoiceBytes {
			report.Choices = append(report.Choices, status.Choice{Name: choice.Name, Evidence: choice.Evidence, Model: limitModel(choice.Model)})
		}
	}
	if slices.ContainsFunc(report.AllDoors(), func(e calibration.Evidence) bool { return min(e.Rooms, e.Right, e.Wrong, e.Awaiting) < 0 }) {
		return nil, errors.New("the status report has a negative count")
	}
	return report, nil
}

func limitModel(sent status.Model) status.Model {
	return status.Model{Pending: sent.Pending, Fault: fmt.Sprintf("%.*s", maxFaultLength, sent.Fault)}
}

// statusURL uses the pod's own IP address, because a tenant could point a Service at any address.
func statusURL(pod *corev1.Pod) string {
	port := adminPort
	for _, container := range pod.Spec.Containers {
		for _, declared := range container.Ports {
			if declared.Name == adminPortName {
				port = int(declared.ContainerPort)
			}
		}
	}
	return "http://" + net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(port)) + status.Path
}
