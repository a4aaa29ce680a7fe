package main

import (
	"github.com/spf13/pflag"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeFlags are the flags that select a cluster and a namespace, as in kubectl.
type kubeFlags struct {
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (k *kubeFlags) addKubeFlags(flags *pflag.FlagSet, namespaceUsage string) {
	flags.StringVarP(&k.overrides.Context.Namespace, "namespace", "n", "", namespaceUsage)
	flags.StringVar(&k.overrides.CurrentContext, "context", "", "the kubeconfig's context")
	flags.StringVar(&k.kubeconfig, "kubeconfig", "", "the kubeconfig file")
}

func (k *kubeFlags) hasKubeFlags() bool {
	return k.overrides.Context.Namespace+k.overrides.CurrentContext+k.kubeconfig != ""
}

// kubeClient is a client of the cluster that kubeFlags select.
type kubeClient struct {
	api       *corev1client.CoreV1Client
	config    *rest.Config
	namespace string
}

func (k *kubeFlags) newKubeClient() (cluster kubeClient, err error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = k.kubeconfig
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &k.overrides)
	if cluster.config, err = kubeconfig.ClientConfig(); err != nil {
		return cluster, err
	}
	if cluster.namespace, _, err = kubeconfig.Namespace(); err != nil {
		return cluster, err
	}
	cluster.api, err = corev1client.NewForConfig(cluster.config)
	return cluster, err
}
