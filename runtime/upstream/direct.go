package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	strictjson "sigs.k8s.io/json"
)

// reply is the outcome of a call's own POST.
type reply struct {
	response *http.Response
	err      error
}

// post sends a call, and returns its result if the response is one plain JSON result, as most are. This avoids an
// SDK connection, which costs more than the rest of the call. Any other response is saved and returned to the SDK
// in place of the POST that it would make, so the call is still sent only once.
func (t *roundTripper) post(ctx context.Context, call *jsonrpc.Request, tool string) (result json.RawMessage, _ error) {
	id := strconv.FormatInt(call.ID.Raw().(int64), 10)
	body := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"%s","params":%s}`, id, call.Method, call.Params)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.server.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if t.session.modern() {
		request.Header.Set("Mcp-Method", call.Method)
		if tool != "" {
			request.Header.Set("Mcp-Name", tool)
		}
	}
	response, err := t.send(request)
	t.early.Store(&reply{response, err})
	if err != nil || response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
		return nil, nil
	}
	text, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	var answer struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Result  json.RawMessage `json:"result"`
	}
	if unexpected, err := strictjson.UnmarshalStrict(text, &answer); err == nil && len(unexpected) == 0 && answer.Version == "2.0" && string(answer.ID) == id {
		result = answer.Result
	}
	response.Body = io.NopCloser(bytes.NewReader(text))
	return result, nil
}
