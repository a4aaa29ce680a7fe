package bundle

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
)

// Watch calls changed with a station's bundle, or with the error from decoding it, once at the
// start and then after each change, until ctx is done. It uses the API because a mounted ConfigMap
// can lag by minutes. It retries while the API server is unavailable. It does not report a deleted
// ConfigMap, because the controller then either recreates it or stops the pod.
func Watch(ctx context.Context, api corev1client.CoreV1Interface, namespace, station string, changed func(*Bundle, error)) {
	// A Role that is restricted to one resource name allows list and watch only with this selector.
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
