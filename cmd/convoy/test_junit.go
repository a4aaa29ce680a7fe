package main

import (
	"encoding/xml"
	"os"
	"slices"
	"strings"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr"`
	Failure *junitFailure `xml:"failure"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each file of scenarios.
func (r *testReport) writeJUnit(file, station string) error {
	all := junitSuites{junitCounts: junitCounts{Name: station, Tests: len(r.results), Failures: r.failed}}
	for _, result := range r.results {
		s := result.scenario
		i := slices.IndexFunc(all.Suites, func(suite *junitSuite) bool { return suite.Name == s.File })
		if i < 0 {
			i, all.Suites = len(all.Suites), append(all.Suites, &junitSuite{junitCounts: junitCounts{Name: s.File}})
		}
		suite, played := all.Suites[i], junitCase{Name: s.Name, Class: s.File, File: s.File, Line: s.Line}
		if len(result.failures) > 0 {
			var lines []string
			for _, failure := range result.failures {
				lines = append(lines, failure.String())
			}
			played.Failure = &junitFailure{Message: result.failures[0].Message, Text: strings.Join(lines, "\n")}
			suite.Failures++
		}
		suite.Tests, suite.Cases = suite.Tests+1, append(suite.Cases, played)
	}
	content, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, []byte(xml.Header+string(content)+"\n"), 0o644)
}
