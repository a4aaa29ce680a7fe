package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"convoy.dev/convoy/config"
)

// writeInstall writes the chart, and install.yaml, which is the chart rendered with its default values.
func (r release) writeInstall(image string) error {
	chart, err := config.NewChart(image)
	if err != nil {
		return err
	}
	version, err := setChartVersion(chart, r.version)
	if err != nil {
		return err
	}
	install, err := chart.Render("convoy-system", nil)
	if err != nil {
		return fmt.Errorf("rendering the chart: %w", err)
	}
	if err := os.RemoveAll(filepath.Join(r.dir, "chart")); err != nil {
		return err
	}
	for path, content := range chart {
		if err := writeFile(filepath.Join(r.dir, "chart", path), content); err != nil {
			return err
		}
	}
	return errors.Join(
		writeFile(filepath.Join(r.dir, "install.yaml"), install),
		writeFile(r.releasePath("install.yaml"), install),
		writeArchive(r.releasePath("convoy-"+version+".tgz"), writeTarGzip, entriesUnder("convoy", chart)),
	)
}

// setChartVersion sets the chart's version to that of the binary, unless that is "(devel)". It
// returns the chart's resulting version.
func setChartVersion(chart config.Chart, version string) (string, error) {
	var fields map[string]any
	err := yaml.Unmarshal(chart["Chart.yaml"], &fields)
	if number, known := strings.CutPrefix(version, "v"); known && err == nil {
		fields["version"], fields["appVersion"] = number, version
		chart["Chart.yaml"], err = yaml.Marshal(fields)
	}
	return fmt.Sprint(fields["version"]), err
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
