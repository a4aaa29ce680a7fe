package main

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestTheLinksOfRunAndConsoleEachSignInOnce(t *testing.T) {
	r := startRun(t, deskStation)
	r.Eventually(r.output).Should(gbytes.Say(`console, once: \S+\n`))
	printed, err := r.admin(newConsoleCommand(), "")
	r.Expect(err).NotTo(HaveOccurred())
	visit := func(link string) string {
		jar, _ := cookiejar.New(nil)
		response, err := (&http.Client{Jar: jar}).Get(link)
		r.Expect(err).NotTo(HaveOccurred())
		defer response.Body.Close()
		page, _ := io.ReadAll(response.Body)
		return response.Request.URL.RequestURI() + " " + string(page)
	}
	for _, link := range []string{regexp.MustCompile(`once: (\S+)`).FindStringSubmatch(string(r.output.Contents()))[1], strings.TrimSpace(printed)} {
		r.Expect(link).To(MatchRegexp(`^` + r.adminURL + `/console/sign-in\?code=[A-Z2-7]{26}$`))
		r.Expect(visit(link)).To(And(HavePrefix("/ "), ContainSubstring("Overview · desk")))
		r.Expect(visit(link)).To(ContainSubstring("That link has been used"))
	}

	t.Setenv(adminTokenVariable, "caller")
	_, err = r.admin(newConsoleCommand(), "")
	r.Expect(err).To(MatchError(ContainSubstring("401")))
}
