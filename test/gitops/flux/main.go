// Command flux applies a file's objects as Flux's kustomize-controller does, with Flux's own
// library: it dry-runs the whole change, applies it, and then prunes the objects of the last revision.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/cli-utils/pkg/object"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/utils"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

func main() {
	file := flag.String("f", "", "the objects to apply")
	previous := flag.String("previous", os.DevNull, "the objects of the last revision")
	flag.Parse()
	if err := apply(context.Background(), *file, *previous); err != nil {
		fmt.Fprintln(os.Stderr, "flux:", err)
		os.Exit(1)
	}
}

func apply(ctx context.Context, file, previous string) error {
	objects, err := read(file)
	if err != nil {
		return err
	}
	stale, err := read(previous)
	if err != nil {
		return err
	}
	stale = slices.DeleteFunc(stale, func(old *unstructured.Unstructured) bool {
		return object.UnstructuredSetToObjMetadataSet(objects).Contains(object.UnstructuredToObjMetadata(old))
	})
	cluster, err := config.GetConfig()
	if err != nil {
		return err
	}
	c, err := client.New(cluster, client.Options{})
	if err != nil {
		return err
	}
	manager := ssa.NewResourceManager(c, polling.NewStatusPoller(c, c.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	options := ssa.DefaultApplyOptions()
	options.Force = true // With Force, a denial with status 422 would make Flux delete the object.
	if _, err := manager.ApplyAllStaged(ctx, objects, options); err != nil {
		return err
	}
	_, err = manager.DeleteAll(ctx, stale, ssa.DefaultDeleteOptions())
	return err
}

func read(file string) ([]*unstructured.Unstructured, error) {
	text, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	return utils.ReadObjects(text)
}
