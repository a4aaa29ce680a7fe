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
	// After a change a gateway is asked soon, and then ever less often.
	firstPause, longestPause = 100 * time.Millisecond, 5 * time.Second
	answerTimeout            = 10 * time.Second
	tokenLifetime            = 20 * time.Minute

	// A tenant may control the pod, so its answer is bounded like any other input.
	maxAnswerBytes = 1 << 20
	maxHeaderBytes = 16 << 10
	maxUpstreams   = 64
	maxMissing     = 4096
	maxAudited     = 4096
	maxFault       = 300
)

// answer is a gateway's report, or why there is none. It is empty until the gateway has been asked.
type answer struct {
	report  *status.Report
	failure string
}

// observer asks each gateway for its status, from a goroutine for each, so that no reconcile ever
// waits for a pod. It queues a station when its answer changes.
type observer struct {
	client   client.Client
	operator Operator
	http     *http.Client

	mu      sync.Mutex
	launch  func(client.ObjectKey, *watch)
	watches map[client.ObjectKey][]*watch
}

// watch follows one pod. The observer's lock guards revision and latest.
type watch struct {
	pod      types.UID
	url      string
	stop     context.CancelFunc
	hurry    chan struct{}
	revision string
	latest   answer

	token      string
	renewToken time.Time
}

func newObserver(c client.Client, operator Operator) *observer {
	return &observer{
		client: c, operator: operator, watches: map[client.ObjectKey][]*watch{},
		http: &http.Client{
			// No proxy and no redirect: the operator calls the pod, and no URL of a tenant's choosing.
			Transport:     &http.Transport{DisableKeepAlives: true, MaxResponseHeaderBytes: maxHeaderBytes},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// start is a source of the controller, which calls it before the first reconcile.
func (o *observer) start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.launch = func(key client.ObjectKey, w *watch) {
		ctx, stop := context.WithCancel(ctx)
		w.stop = stop
		go o.follow(ctx, key, w, func() { queue.Add(reconcile.Request{NamespacedName: key}) })
	}
	return nil
}

// latest returns each pod's last answer at once, and keeps asking these pods, and no others of the station.
func (o *observer) latest(key client.ObjectKey, pods []*corev1.Pod, revision string) []answer {
	o.mu.Lock()
	defer o.mu.Unlock()
	var (
		known   = o.watches[key]
		kept    []*watch
		answers []answer
	)
	for _, pod := range pods {
		w := &watch{pod: pod.UID, url: statusURL(pod), revision: revision, hurry: make(chan struct{}, 1)}
		if i := slices.IndexFunc(known, func(k *watch) bool { return k.pod == w.pod && k.url == w.url }); i >= 0 {
			w = known[i]
			known = slices.Delete(known, i, i+1)
		} else {
			o.launch(key, w)
		}
		if w.revision != revision {
			w.revision = revision
			select {
			case w.hurry <- struct{}{}:
			default:
			}
		}
		kept, answers = append(kept, w), append(answers, w.latest)
	}
	for _, gone := range known {
		gone.stop()
	}
	if o.watches[key] = kept; kept == nil {
		delete(o.watches, key)
	}
	return answers
}

func (o *observer) forget(key client.ObjectKey) { o.latest(key, nil, "") }

func (o *observer) follow(ctx context.Context, key client.ObjectKey, w *watch, changed func()) {
	for pause := firstPause; ; {
		report, err := o.ask(ctx, key, w)
		next := answer{report: report}
		if err != nil {
			next.failure = "the gateway's admin port gave no status: " + err.Error()
		}
		o.mu.Lock()
		// A failure's text holds port numbers, so one failure after another is no change.
		differs := !reflect.DeepEqual(w.latest.report, report) || (w.latest.failure == "") != (err == nil)
		if differs {
			w.latest = next
		}
		o.mu.Unlock()
		if differs {
			changed()
		}
		select {
		case <-ctx.Done():
			return
		case <-w.hurry:
			pause = firstPause
		case <-time.After(pause):
			pause = min(2*pause, longestPause)
		}
	}
}

func (o *observer) ask(ctx context.Context, key client.ObjectKey, w *watch) (*status.Report, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	if err := o.freshenToken(ctx, key, w); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, w.url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+w.token)
	response, err := o.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP %d", response.StatusCode)
	}
	return readReport(response.Body)
}

// freshenToken gets a token that only this station accepts, so that its pod can do nothing with it.
func (o *observer) freshenToken(ctx context.Context, key client.ObjectKey, w *watch) error {
	if time.Now().Before(w.renewToken) {
		return nil
	}
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: o.operator.Namespace, Name: o.operator.ServiceAccount}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		Audiences:         []string{status.Audience(key.Namespace, key.Name)},
		ExpirationSeconds: new(int64(tokenLifetime / time.Second)),
	}}
	if err := o.client.SubResource("token").Create(ctx, account, request); err != nil {
		return fmt.Errorf("requesting the operator's token: %w", err)
	}
	w.token, w.renewToken = request.Status.Token, time.Now().Add(tokenLifetime/2)
	return nil
}

// readReport keeps of a report only what the controller uses, within bounds.
func readReport(body io.Reader) (*status.Report, error) {
	var sent status.Report
	if err := json.NewDecoder(io.LimitReader(body, maxAnswerBytes)).Decode(&sent); err != nil {
		return nil, fmt.Errorf("the answer is not a status of at most %d KiB: %w", maxAnswerBytes>>10, err)
	}
	report := &status.Report{
		Revision:     sent.Revision,
		Model:        status.Model{Pending: sent.Model.Pending, Fault: fmt.Sprintf("%.*s", maxFault, sent.Model.Fault)},
		Upstreams:    slices.Clone(sent.Upstreams[:min(len(sent.Upstreams), maxUpstreams)]),
		MissingTools: slices.Clone(sent.MissingTools[:min(len(sent.MissingTools), maxMissing)]),
	}
	if volume := sent.Volume; volume != nil && volume.CapacityBytes > 0 {
		report.Volume = coarsened(*volume)
	}
	if len(sent.WouldRefuse) <= maxAudited {
		report.WouldRefuse = sent.WouldRefuse
	}
	for _, door := range []calibration.Door{calibration.SeekGuidance, calibration.Write} {
		i := slices.IndexFunc(sent.Doors, func(e calibration.Evidence) bool { return e.Door == door })
		if i < 0 {
			continue
		}
		e := sent.Doors[i]
		if min(e.Rooms, e.Right, e.Wrong, e.Awaiting) < 0 {
			return nil, errors.New("the answer has a negative count")
		}
		report.Doors = append(report.Doors, e)
	}
	return report, nil
}

// statusURL is on the pod's own address: a Service's could be pointed anywhere by its namespace.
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
