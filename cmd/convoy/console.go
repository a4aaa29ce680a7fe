package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"convoy.dev/convoy/runtime/admin"
	"convoy.dev/convoy/runtime/console"
)

func newConsoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Open a station's console in your browser",
		Long: fmt.Sprintf(`Console prints a link that signs one browser in within %.0f minutes. In a terminal, it also opens the link.
With --station, it keeps forwarding a port to the pod until you press Ctrl-C.`, console.LinkTTL.Minutes()),
		Args: cobra.NoArgs,
	}
	client := addAdminFlags(cmd)
	noBrowser := cmd.Flags().Bool("no-browser", false, "only print the link")
	cmd.RunE = client.connected(func(cmd *cobra.Command, _ []string) error {
		var answer admin.SignIn
		if err := client.exchange(cmd.Context(), http.MethodPost, "/admin/console/link", nil, nil, &answer); err != nil {
			return err
		}
		link := strings.TrimSuffix(client.url, "/") + "/" + strings.TrimPrefix(answer.Path, "/")
		fmt.Fprintln(cmd.OutOrStdout(), link)
		if !*noBrowser && isTerminal(cmd.OutOrStdout()) && browser(link).Start() != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "No browser could be started: open that link yourself.")
		}
		if client.station != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "The console is available until you press Ctrl-C.")
			<-cmd.Context().Done()
		}
		return nil
	})
	return cmd
}

func browser(link string) *exec.Cmd {
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", link)
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", link)
	default:
		return exec.Command("xdg-open", link)
	}
}
