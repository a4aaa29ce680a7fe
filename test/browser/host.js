// A minimal host for MCP Apps. The test's server relays its calls to the gateway.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

/** @param {string} path @param {unknown} body */
async function relay(path, body) {
  return (await fetch(path, { method: "POST", body: JSON.stringify(body) })).json();
}

const frame = document.body.appendChild(document.createElement("iframe"));
frame.sandbox.add("allow-scripts", "allow-same-origin"); // So that the test can look inside.
frame.style.cssText = "width: 100%; max-width: 640px; height: 0; border: 0";
const view = /** @type {Window} */ (frame.contentWindow);

const bridge = new AppBridge(null, { name: "host", version: "1" }, { serverTools: {}, updateModelContext: { text: {} } }, { hostContext: { theme: "light" } });
/** @param {{name: string}} params */
bridge.oncalltool = (params) => relay("/call", params);
/** @param {{height?: number}} size */
bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
/** @param {{content?: unknown}} update */
bridge.onupdatemodelcontext = async ({ content }) => {
  document.body.dataset.told = JSON.stringify(content);
  return {};
};
bridge.oninitialized = () => (document.body.dataset.ready = "true");
await bridge.connect(new PostMessageTransport(view, view));
frame.src = "/widget";

Object.assign(window, {
  bridge,
  /** Simulates a tool call by the model. @param {string} name @param {Record<string, unknown>} args */
  async modelCalls(name, args) {
    await bridge.sendToolInput({ arguments: args });
    await bridge.sendToolResult(await relay("/call", { name, arguments: args }));
  },
});
