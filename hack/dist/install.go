package main

import (
	"fmt"
	"os"
	"path/filepath"

	"convoy.dev/convoy/config"
)

// writeInstall writes the chart, and what it renders to with its default values.
func writeInstall(dir, image string) error {
	chart, err := config.NewChart(image)
	if err != nil {
		return err
	}
	install, err := chart.Render("convoy-system", nil)
	if err != nil {
		return fmt.Errorf("rendering the chart: %w", err)
	}
	if err := os.RemoveAll(filepath.Join(dir, "chart")); err != nil {
		return err
	}
	for path, content := range chart {
		if err := writeFile(filepath.Join(dir, "chart", path), content); err != nil {
			return err
		}
	}
	return writeFile(filepath.Join(dir, "install.yaml"), install)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o644)
}
