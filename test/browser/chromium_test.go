//go:build browser

package browser

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"
)

var screenshots = flag.String("screenshots", "", "a folder for screenshots of each page, light and dark, wide and narrow")

// chromium is the browser that all the tests share.
var chromium context.Context

func TestMain(m *testing.M) {
	// The sandbox does not start for root. Turning it off is safe, since only these tests' pages are opened.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	defer stop()
	chromium, stop = chromedp.NewContext(allocator)
	defer stop()
	if err := chromedp.Do(chromium); err != nil {
		log.Panicf("starting Chromium: %v", err)
	}
	m.Run()
}

// tab is a browser tab with its own cookies.
type tab struct {
	*WithT
	t   *testing.T
	ctx context.Context
}

func newTab(t *testing.T) *tab {
	ctx, closeTab := chromedp.NewContext(chromium, chromedp.WithNewBrowserContext())
	t.Cleanup(closeTab)
	b := &tab{newGomega(t), t, ctx}
	b.Expect(chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800))).To(Succeed())
	return b
}

// failOnErrors fails the test if a script throws, or if the browser blocks or fails to load something.
func (b *tab) failOnErrors() {
	ctx, stop := context.WithCancel(b.ctx)
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err == nil && (message.Type == "error" || message.IsException()) {
				b.t.Errorf("the browser says: %s", message.Text)
			}
		}
	}()
	b.t.Cleanup(func() { stop(); <-ended })
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	b.t.Helper()
	b.Expect(chromedp.Do(ctx, steps...)).To(Succeed())
}

// value returns a function that evaluates an expression as text, for Eventually.
func (b *tab) value(expression string) func() (string, error) {
	return func() (string, error) {
		return chromedp.Run(b.ctx, chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise))
	}
}

func (b *tab) eval(expression string) string {
	text, err := b.value(expression)()
	b.t.Helper()
	b.Expect(err).To(Succeed())
	return text
}

func (b *tab) shows(text string) {
	b.t.Helper()
	b.Eventually(b.value(`document.readyState == "complete" && document.body.innerText`)).Should(ContainSubstring(text))
}

// press sends a key's text with its keydown event, as a keyboard does, so that a page can prevent it from being
// typed.
func (b *tab) press(keys string) {
	for _, r := range keys {
		key := kb.Keys[r]
		for _, event := range []input.DispatchKeyEventParams{{Type: "keyDown", Key: key.Key, Text: key.Text}, {Type: "keyUp", Key: key.Key}} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			b.Expect(err).To(Succeed())
		}
	}
}

func (b *tab) prefer(scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.Expect(err).To(Succeed())
}

// inspect checks that the page fits a desktop and a phone screen, and takes screenshots if -screenshots is set.
func (b *tab) inspect(name string, setTheme func(scheme string)) {
	for _, width := range []int64{390, 1280} {
		b.do(chromedp.EmulateViewport(width, 800))
		b.Expect(b.eval("document.documentElement.scrollWidth <= innerWidth")).To(Equal("true"), "%s is wider than %d pixels", name, width)
		if *screenshots == "" {
			continue
		}
		for _, scheme := range []string{"dark", "light"} {
			setTheme(scheme)
			screenshot, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.Expect(err).To(Succeed())
			file := fmt.Sprintf("%s-%d-%s.png", strings.ToLower(name), width, scheme)
			b.Expect(os.WriteFile(filepath.Join(*screenshots, file), screenshot, 0o600)).To(Succeed())
		}
	}
}
