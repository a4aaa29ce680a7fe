// Package stationobjects finds the objects of a station in a cluster, for the webhooks and the controller to compile.
package stationobjects

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"convoy.dev/convoy/api/v1alpha1"
	"convoy.dev/convoy/compiler"
)

// Index lets a cache answer Gather's field selector, as the API server does.
func Index(ctx context.Context, indexer client.FieldIndexer) error {
	station := func(object client.Object) []string { return []string{StationOf(object).Name} }
	return errors.Join(
		indexer.IndexField(ctx, &v1alpha1.Skill{}, v1alpha1.FieldStation, station),
		indexer.IndexField(ctx, &v1alpha1.Playbook{}, v1alpha1.FieldStation, station),
	)
}

// StationOf names the station that a Station, Skill or Playbook belongs to.
func StationOf(object client.Object) client.ObjectKey {
	key := client.ObjectKeyFromObject(object)
	switch object := object.(type) {
	case *v1alpha1.Skill:
		key.Name = object.Spec.Station
	case *v1alpha1.Playbook:
		key.Name = object.Spec.Station
	}
	return key
}

// Gather reads a station's objects. One that only a finalizer keeps counts as deleted.
func Gather(ctx context.Context, reader client.Reader, key client.ObjectKey) (compiler.Input, error) {
	var (
		in        compiler.Input
		stations  v1alpha1.StationList
		skills    v1alpha1.SkillList
		playbooks v1alpha1.PlaybookList
	)
	namespace, ofStation := client.InNamespace(key.Namespace), client.MatchingFields{v1alpha1.FieldStation: key.Name}
	// A list, since spec.station may hold a text that a get would refuse as a name.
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

// oldestFirst drops what is being deleted. Of two objects that clash the compiler blames the
// last, and a cache lists in any order.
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
