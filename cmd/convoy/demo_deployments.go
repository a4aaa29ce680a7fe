package main

import (
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"
	appsv1client "k8s.io/client-go/kubernetes/typed/apps/v1"
	"k8s.io/client-go/rest"

	"convoy.dev/convoy/examples/tools"
)

func newDemoDeploymentsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deployments --namespace NAMESPACE",
		Short: "Serve the tool server of the rollout example, from a pod",
		Long: "Deployments runs the tool server of examples/rollout, which reads and restarts real Deployments. It needs\n" +
			"no token, so it runs only in a pod, with the rights of that pod's service account, and never with a kubeconfig.",
		Args: cobra.NoArgs,
	}
	address := cmd.Flags().String("listen", "127.0.0.1:9000", "the address to serve on")
	namespace := cmd.Flags().StringP("namespace", "n", "", "the namespace of the Deployments")
	cobra.CheckErr(cmd.MarkFlagRequired("namespace"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := rest.InClusterConfig()
		if err != nil {
			return fmt.Errorf("this tool server runs only in a pod: %w", err)
		}
		config.Timeout = 10 * time.Second
		api, err := appsv1client.NewForConfig(config)
		if err != nil {
			return err
		}
		listener, err := net.Listen("tcp", *address)
		if err != nil {
			return err
		}
		return tools.ServeDeployments(cmd.Context(), listener, api.Deployments(*namespace), logWrites(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))))
	}
	return cmd
}
