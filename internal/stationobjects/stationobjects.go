// Package stationobjects reads the objects of a station from a cluster, for the webhook and the
// controller to compile.
package stationobjects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
)

// Index registers the cache indexes for the field selector that Gather uses.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	station := func(object client.Object) []string { return []string{StationOf(object).Name} }
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.Skill{}, v1alpha1.FieldStation, station),
		indexer.IndexField(ctx, &v1alpha1.Playbook{}, v1alpha1.FieldStation, station),
	)
}

// StationOf returns the key of the station that a Station, Skill or Playbook belongs to.
func StationOf(object metav1.Object) client.ObjectKey {
	key := client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetName()}
	switch object := object.(type) {
	case *v1alpha1.Skill:
		key.Name = object.Spec.Station
	case *v1alpha1.Playbook:
		key.Name = object.Spec.Station
	}
	return key
}

// Gather reads a station's objects. It omits objects that are being deleted and wait only for a finalizer.
func Gather(ctx context.Context, reader client.Reader, key client.ObjectKey) (compiler.Input, error) {
	var (
		in        = compiler.Input{InCluster: true}
		stations  v1alpha1.StationList
		skills    v1alpha1.SkillList
		playbooks v1alpha1.PlaybookList
	)
	namespace, ofStation := client.InNamespace(key.Namespace), client.MatchingFields{v1alpha1.FieldStation: key.Name}
	// List the Stations, because spec.station may hold a string that Get would reject as a name.
	if err := errors.Join(
		reader.List(ctx, &stations, namespace),
		reader.List(ctx, &skills, namespace, ofStation),
		reader.List(ctx, &playbooks, namespace, ofStation),
	); err != nil {
		return in, fmt.Errorf("reading station %s: %w", key, err)
	}
	for i, station := range stations.Items {
		if station.Name == key.Name && station.DeletionTimestamp == nil {
			in.Station = &stations.Items[i]
		}
	}
	in.Skills, in.Playbooks = oldestFirst(skills.Items), oldestFirst(playbooks.Items)
	return in, nil
}

// oldestFirst removes the objects that are being deleted, and sorts the rest. The order matters
// because the compiler refuses the later of two conflicting objects, and a cache lists in random order.
func oldestFirst[T any, P interface {
	*T
	client.Object
}](objects []T) []T {
	objects = slices.DeleteFunc(objects, func(object T) bool { return P(&object).GetDeletionTimestamp() != nil })
	slices.SortFunc(objects, func(a, b T) int {
		x, y := P(&a), P(&b)
		return cmp.Or(x.GetCreationTimestamp().Compare(y.GetCreationTimestamp().Time), cmp.Compare(x.GetName(), y.GetName()))
	})
	return objects
}
