// The widget shows the station's last answer and makes no decisions. It renders all data as text, never as
// markup.

/**
 * @typedef {{id: string, label: string, item?: Record<string, unknown> | null}} Offer
 * @typedef {Offer & {task?: string, state: string, values?: Record<string, unknown>, confirm?: string}} Line
 * @typedef {{run?: {position: number, count: number}, subject?: Record<string, unknown>, wait?: {deadline: string, timedOut?: boolean}, reason?: string}} Progress
 * @typedef {Progress & {task: string, label: string, required: boolean, state: string, sent?: boolean, read?: boolean, exit?: boolean, methods?: Method[]}} Step
 * @typedef {{name: string, suggested?: boolean}} Method
 * @typedef {{code: string, message: string}} Fault
 * @typedef {{digest: string, lines: Line[], blockers: Fault[], sends?: string[]}} Selection
 * @typedef {{call: string, state: string, reason?: string}} Call
 * @typedef {{state: string, calls: Call[]}} Submit
 * @typedef {{type: string, task?: string, label?: string, reason?: string, calls?: Call[], line?: {label: string}, lines?: {label: string}[]}} Update
 * @typedef {{refusal?: Fault, offers?: Offer[], selection?: Selection, journey?: {goal?: string, steps?: Step[]}, submit?: Submit, updates?: Update[]}} Answer
 * @typedef {{content?: unknown[], structuredContent?: Answer, _meta?: {"convoy.dev/view"?: Answer, "convoy.dev/confirmation"?: {digest: string, secret: string}}}} Result
 * @typedef {Record<string, string | boolean | undefined>} Properties
 * @typedef {{theme?: string, styles?: {variables?: Record<string, string>}}} HostContext
 * @typedef {{hostContext?: HostContext, hostCapabilities?: {serverTools?: object, updateModelContext?: object}}} Host
 */

/** @type {Record<string, string>} */
const words = JSON.parse(document.getElementById("words")?.textContent ?? "");

/** @type {Host} */
let host = {};
/** @type {Result} */
let shown = {};
/** Offers are kept across answers, so that the person can pick several. @type {Offer[]} */
let offers = [];
/** The text of the last refusal. A refusal that has no selection leaves the rest of the page as it is. */
let problem = "";
/** What the gateway has done of its own accord. It says so once, possibly in a refusal. @type {Update[]} */
let updates = [];
let busy = false;

/** @type {Map<number, {resolve: (result: unknown) => void, reject: (error: unknown) => void}>} */
const pendingRequests = new Map();
let lastID = 0;

/** @param {object} message */
function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*"); // A sandboxed page is not told its host's origin.
}

/** @param {string} method @param {object} params @returns {Promise<unknown>} */
function request(method, params) {
  return new Promise((resolve, reject) => {
    pendingRequests.set(++lastID, { resolve, reject });
    post({ id: lastID, method, params });
  });
}

addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.jsonrpc !== "2.0") return;
  if (data.method === undefined) {
    if (data.error) pendingRequests.get(data.id)?.reject(data.error);
    else pendingRequests.get(data.id)?.resolve(data.result);
    pendingRequests.delete(data.id);
  } else if (data.method === "ui/notifications/tool-result") {
    receiveResult(data.params);
    draw();
  } else if (data.method === "ui/notifications/host-context-changed") {
    applyTheme(data.params);
  } else if (data.method === "ping" || data.method === "ui/resource-teardown") {
    post({ id: data.id, result: {} });
  } else if (data.id !== undefined) {
    post({ id: data.id, error: { code: -32601, message: "Method not found" } });
  }
});

/** @param {HostContext} context */
function applyTheme({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) style.setProperty(name, value);
}

/** @param {Result} result */
function receiveResult(result) {
  const answer = result.structuredContent && { ...result.structuredContent, ...result._meta?.["convoy.dev/view"] }; // The model gets a shorter form.
  problem = words[answer?.refusal?.code?.toLowerCase() ?? ""] ?? answer?.refusal?.message ?? ""; // Some messages are written for a model, so the widget's own text comes first.
  updates = answer?.refusal && Array.isArray(answer.updates) ? answer.updates : [];
  if (!Array.isArray(answer?.selection?.lines)) return; // An immediate write may answer with the tool server's own result.
  updates = answer.updates ?? [];
  shown = { ...result, structuredContent: answer };
  // A host that withholds _meta has left out the lines' data, without which the person cannot agree to them.
  if (answer.selection.lines.some((line) => line.item === undefined)) completeView();
  offers = answer.offers ?? (answer.submit ? [] : offers);
}

/** Asks for the whole view, and keeps what only the shown answer says. */
async function completeView() {
  const partial = shown;
  await initialized;
  if (!host.hostCapabilities?.serverTools) return;
  const whole = /** @type {Result | undefined} */ (await request("tools/call", { name: "get_selection", arguments: {} }).catch(console.warn));
  if (shown !== partial || !whole?.structuredContent?.selection) return;
  const { selection, journey } = whole.structuredContent;
  shown = { ...whole, structuredContent: { ...partial.structuredContent, selection, journey } };
  draw();
}

/** Calls a tool for the person, and tells the model the result. @param {string} name @param {object} args */
async function call(name, args) {
  const focused = document.activeElement?.id ?? "";
  busy = true;
  draw();
  try {
    const result = /** @type {Result} */ (await request("tools/call", { name, arguments: args }));
    receiveResult(result);
    if (host.hostCapabilities?.updateModelContext) request("ui/update-model-context", { content: result.content }).catch(console.warn);
  } catch {
    problem = words.noanswer ?? "";
  }
  busy = false;
  draw();
  if (name === "add_to_selection") document.getElementById(focused)?.focus();
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Properties} properties @param {(Node | string | false | undefined)[]} children
 */
function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  for (const child of children) if (child) element.append(typeof child === "string" ? escapeInvisible(child) : child);
  return element;
}

/** Escapes characters that could hide or reverse text, because the person confirms what they see. @param {string} text */
function escapeInvisible(text) {
  return text.replace(/(?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u${(hidden.codePointAt(0) ?? 0).toString(16).padStart(4, "0")}`);
}

/** @param {unknown} value @returns {string} */
function formatValue(value) {
  if (typeof value === "boolean") return (value ? words.yes : words.no) ?? "";
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) return `≈ ${value}`; // The host has rounded it.
  if (Array.isArray(value)) return `[${value.map(formatValue).join(", ")}]`;
  if (value && typeof value === "object") return `{${Object.entries(value).map(([name, part]) => `${name}: ${formatValue(part)}`).join(", ")}}`;
  return String(value);
}

/** Shows every field, except a name that only repeats the label. @param {Offer} offer */
function describe({ label, item }) {
  const fields = Object.entries(item ?? {}).filter(([name, value]) => name !== "name" || value !== label);
  return [make("b", {}, label), drawFields(fields)];
}

/** @param {[string, unknown][]} fields */
function drawFields(fields) {
  return make("dl", {}, ...fields.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, formatValue(value)))));
}

/** @param {string} id @param {string | undefined} label @param {() => unknown} act @param {Properties} properties */
function button(id, label, act, properties) {
  /** Ignores the second click of a double click, which may land on a selection that the person has not read. @param {MouseEvent} event */
  const onclick = (event) => event.detail < 2 && act();
  const disabled = busy || !host.hostCapabilities?.serverTools || properties.disabled;
  return Object.assign(make("button", properties, label), { id, onclick, disabled });
}

/** Fills the blanks of a text. @param {string | undefined} text @param {(string | number)[]} values */
function fill(text, ...values) {
  return (text ?? "").replace(/{(\d)}/g, (_, index) => String(values[index]));
}

/** @param {Step} step */
function remarkOn({ required, state, sent, read, exit, wait }) {
  if (state === "done" && read) return words.readdone;
  if (state === "done") return sent ? words.done : words.staged;
  if (wait) return wait.timedOut ? words.timedout : fill(words.polling, new Date(wait.deadline).toLocaleTimeString(document.documentElement.lang));
  if (exit) return words.exit;
  if (!required) return words.optional;
  return read && state === "open" ? words.readopen : words[state];
}

/** @param {Step} step */
function drawStep(step) {
  const suggested = step.state !== "done" && step.methods?.find((method) => method.suggested);
  const className = [step.state, step.exit && "exit", step.wait?.timedOut && "late"].filter(Boolean).join(" ");
  return make("li", { className }, make("b", {}, step.label), make("small", {}, remarkOn(step)),
    suggested && make("small", { className: "suggested" }, fill(words.suggested, suggested.name)));
}

/** Draws a row of steps for each playbook that they belong to, under its position in a loop and its subject. @param {Step[]} steps */
function drawSteps(steps) {
  /** @type {{path: string, steps: Step[]}[]} */
  const rows = [];
  for (const step of steps) {
    const path = step.task.slice(0, step.task.lastIndexOf("/") + 1);
    if (rows.at(-1)?.path !== path) rows.push({ path, steps: [] });
    rows.at(-1)?.steps.push(step);
  }
  return rows.map((row) => {
    const run = row.steps[0]?.run;
    const subject = Object.entries(Object.assign({}, ...row.steps.map((step) => step.subject)));
    return make("section", {},
      (run || subject.length > 0) && make("header", {}, run && make("b", {}, fill(words.run, run.position, run.count)), drawFields(subject)),
      make("ol", { className: "steps" }, ...row.steps.map(drawStep)),
      ...row.steps.map(({ label, reason }) => reason && make("p", { className: "reason" }, make("b", {}, label), " · ", reason)));
  });
}

/** @param {Offer} offer */
function drawOffer(offer) {
  const quantity = make("input", { type: "number", min: "1", step: "1", value: "1", required: true, ariaLabel: words.quantity });
  const add = () => quantity.reportValidity() && call("add_to_selection", { offer: offer.id, quantity: quantity.valueAsNumber });
  return make("li", {}, ...describe(offer), make("p", {}, quantity, button(`add-${offer.id}`, words.add, add, { ariaLabel: `${words.add} ${offer.label}` })));
}

/** @param {Line} line */
function isFinished({ state }) {
  return state === "submitted" || state === "undone";
}

/** @param {Line} line */
function drawLine(line) {
  const sends = shown.structuredContent?.selection?.sends;
  const leftOut = sends && !isFinished(line) && !sends.includes(line.id);
  const question = Boolean(line.confirm) && !isFinished(line) && make("p", { className: "question" }, line.confirm);
  const remove = () => call("remove_from_selection", { line: line.id });
  return make("li", { className: leftOut ? "left-out" : "" }, make("div", {}, ...describe(line), line.values && drawFields(Object.entries(line.values)), question),
    leftOut && line.state === "pending" && make("span", { className: "state" }, words.notsent),
    line.state !== "pending" && make("span", { className: `state ${line.state}` }, words[line.state]),
    !isFinished(line) && !["sending", "unknown"].includes(line.state) && button(`remove-${line.id}`, words.remove, remove, { ariaLabel: `${words.remove} ${line.label}` }));
}

/** Puts each line under its step's label, and the lines of no step last. @param {Line[]} lines @param {Step[]} steps */
function drawLines(lines, steps) {
  return [...steps, undefined].map((step) => {
    const own = lines.filter((line) => steps.find(({ task }) => task === line.task) === step);
    const title = step?.label ?? (steps.length > 0 ? words.other : words.selection);
    return own.length > 0 && make("section", {}, make("h2", {}, title), make("ul", { className: "lines" }, ...own.map(drawLine)));
  });
}

/** @param {Call[]} calls */
function describeUnsent(calls) {
  return calls.filter((one) => one.state !== "sent").map((one) => `${one.call} · ${one.reason ?? words[one.state] ?? words.notsent}`);
}

/** @param {boolean} good @param {string | undefined} title @param {(string | undefined)[]} details */
function drawOutcome(good, title, details) {
  return make("div", { className: good ? "notice good" : "notice warn", role: "status" }, make("b", {}, title), ...details.map((text) => text && make("p", {}, text)));
}

/** @param {Submit} submit */
function drawSubmit({ state, calls }) {
  const nothingSent = state !== "complete" && calls.every((one) => ["failed", "held"].includes(one.state));
  return drawOutcome(state === "complete", nothingSent ? words.nothingsent : words[state], describeUnsent(calls));
}

/** @param {Update} update */
function drawUpdate({ type, task, label, reason, calls, line, lines }) {
  const unsent = describeUnsent(calls ?? []);
  const stuck = type === "undo" && (unsent.length > 0 || Boolean(reason));
  const title = stuck ? words.updateundostuck : words[`update${type.toLowerCase()}`];
  if (!title || (type === "read" && !reason)) return undefined; // The steps already show a read that has succeeded.
  return drawOutcome(["completed", "exited", "undo"].includes(type) && !stuck, fill(title, line?.label ?? label ?? task ?? ""),
    [reason, ...unsent, ...(type === "expired" ? (lines ?? []).map((unsentLine) => unsentLine.label) : [])]);
}

/** The button sends the digest of what is on the page, so nothing else can be sent. @param {Selection} selection */
function drawConfirm({ digest, lines, blockers, sends }) {
  const secret = shown._meta?.["convoy.dev/confirmation"]?.secret;
  const confirm = () => (secret ? call("confirm_selection", { digest, secret }) : call("submit_selection", { digest }));
  return button("confirm", sends ? words.confirmexit : words.confirm, confirm, { className: "confirm", disabled: blockers.length > 0 || lines.some((line) => line.item === undefined) });
}

function draw() {
  const { selection, journey, submit } = shown.structuredContent ?? {};
  const lines = selection?.lines ?? [];
  const pending = lines.some((line) => !isFinished(line));
  const blockers = new Set(selection?.blockers.map((blocker) => blocker.message).filter((message) => pending && message !== problem));
  const isOverturned = submit?.state === "complete" && updates.some(({ type }) => type === "undone");
  const parts = [
    journey && make("h1", {}, journey.goal),
    ...drawSteps(journey?.steps ?? []),
    submit && !isOverturned && drawSubmit(submit),
    ...updates.filter(({ type }) => type !== "completed" || !submit).map(drawUpdate), // A submit has its own notice.
    offers.length > 0 && make("section", {}, make("h2", {}, words.offers), make("ul", { className: "offers" }, ...offers.map(drawOffer))),
    ...drawLines(lines, journey?.steps ?? []),
    selection && lines.length === 0 && !submit && updates.length === 0 && make("small", {}, words.empty),
    problem !== "" && make("p", { className: "notice bad", role: "alert" }, problem),
    blockers.size > 0 && make("ul", { className: "notice warn" }, ...[...blockers].map((message) => make("li", {}, message))),
    selection && pending && drawConfirm(selection),
  ];
  document.body.replaceChildren(...parts.filter((part) => part instanceof Node));
}

const initialized = request("ui/initialize", { protocolVersion: "2026-01-26", appInfo: { name: "convoy", version: "1" }, appCapabilities: {} });
host = /** @type {Host} */ (await initialized);
applyTheme(host.hostContext ?? {});
post({ method: "ui/notifications/initialized" });
new ResizeObserver(() => {
  post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.documentElement.getBoundingClientRect().height) } });
}).observe(document.documentElement);
