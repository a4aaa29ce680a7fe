package bundle

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Watch calls changed with a station's bundle, or with why it cannot be read, at the start and at
// each change, until ctx ends. It watches through the API because a mounted file lags by minutes.
// It rides out an API server that is away, and says nothing of a deleted ConfigMap: the controller
// then writes it again, or stops the pod.
func Watch(ctx context.Context, api corev1client.CoreV1Interface, namespace, station string, changed func(*Bundle, error)) {
	// A Role for one named object allows a list or a watch only with this selector.
	byName := fields.OneTermEqualSelector("metadata.name", ConfigMapName(station))
	read := func(object any) {
		if configMap, ok := object.(*corev1.ConfigMap); ok {
			changed(Decode(configMap.BinaryData[Key]))
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(api.RESTClient(), "configmaps", namespace, byName),
		ObjectType:    &corev1.ConfigMap{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: read, UpdateFunc: func(_, object any) { read(object) }},
	})
	informer.RunWithContext(ctx)
}
