package gateway

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"convoy.dev/convoy/runtime/widget"
)

// widgetResourceMeta requests no network access and no border. The widget draws its own border when it has
// something to show.
var widgetResourceMeta = mcp.Meta{"ui": map[string]any{"prefersBorder": false, "csp": map[string]any{}}}

// widgetToolMeta is the _meta of a tool whose answers the widget can show.
var widgetToolMeta = mcp.Meta{"ui": map[string]any{"resourceUri": widget.URI}}

func (g *gateway) addWidget(server *mcp.Server) {
	server.AddResource(&mcp.Resource{
		URI: widget.URI, MIMEType: widget.MIMEType, Name: "selection", Description: "The selection, its steps, and a confirm button.", Meta: widgetResourceMeta,
	}, func(context.Context, *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		page, err := widget.Page(g.station.Language())
		return &mcp.ReadResourceResult{
			Cacheable: mcp.Cacheable{CacheScope: private},
			Contents:  []*mcp.ResourceContents{{URI: widget.URI, MIMEType: widget.MIMEType, Text: page, Meta: widgetResourceMeta}},
		}, err
	})
}
