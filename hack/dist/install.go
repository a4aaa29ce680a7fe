package main

import (
	"bytes"
	"fmt"
	"os"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// defaultImage is the one that config/manager names.
const defaultImage = "localhost/convoy:dev"

func writeInstall(file, kustomization, image string) error {
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified // The kustomization sets its own order.
	objects, err := krusty.MakeKustomizer(options).Run(filesys.MakeFsOnDisk(), kustomization)
	if err != nil {
		return fmt.Errorf("rendering %s: %w", kustomization, err)
	}
	text, err := objects.AsYaml()
	if err != nil {
		return err
	}
	const key = "image: "
	text = bytes.ReplaceAll(text, []byte(key+defaultImage+"\n"), []byte(key+image+"\n"))
	return os.WriteFile(file, text, 0o644)
}
