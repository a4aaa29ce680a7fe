// Keyboard shortcuts for the labelling queue, and the copy buttons. Without this script, each label is
// submitted as a plain form.

const decisions = [...document.querySelectorAll("article")].filter((card) => card.matches(".decision"));
decisions[0]?.focus({ preventScroll: true });

/** @param {HTMLElement} card @param {number} by */
function move(card, by) {
  const next = decisions[Math.max(decisions.indexOf(card) + by, 0)] ?? document.getElementById("more");
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "center" });
}

/**
 * Saves a label without reloading, because loading the page would score the evidence again.
 * @param {HTMLElement} card @param {HTMLFormElement} form @param {HTMLElement | null} button
 */
async function save(card, form, button) {
  const body = new URLSearchParams([...new FormData(form, button)].filter(/** @returns {entry is [string, string]} */ (entry) => typeof entry[1] === "string"));
  const outcome = /** @type {HTMLOutputElement} */ (card.querySelector("output"));
  card.ariaBusy = "true";
  const answer = await fetch(form.action, { method: "POST", body, redirect: "manual" }).catch(() => undefined);
  card.ariaBusy = "false";
  const saved = answer?.type === "opaqueredirect";
  outcome.className = saved ? "badge good" : "badge bad";
  if (saved) {
    outcome.value = `Labelled ${body.get("label") || "none"}`;
    move(card, 1);
  } else {
    const reasons = new Map([[400, "no such playbook"], [401, "sign in again"], [404, "it has expired"]]);
    outcome.value = `Not saved: ${reasons.get(answer?.status ?? 0) ?? "the station did not answer"}`;
  }
}

for (const card of decisions) {
  card.addEventListener("submit", (event) => {
    event.preventDefault();
    if (card.ariaBusy !== "true") void save(card, /** @type {HTMLFormElement} */ (event.target), event.submitter);
  });
  card.addEventListener("keydown", (event) => {
    if (event.key === "Escape") card.focus();
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey) return;
    const control = card.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
    if (event.key === "j" || event.key === "k") move(card, event.key === "j" ? 1 : -1);
    else if (control instanceof HTMLInputElement) control.focus();
    else if (control instanceof HTMLButtonElement && !event.repeat) control.click(); // A held key must not label the whole queue.
    else return;
    event.preventDefault();
  });
}

document.getElementById("more")?.addEventListener("keydown", (event) => {
  if (event.key === "k") decisions.at(-1)?.focus();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.toggleAttribute("hidden", !isSecureContext); // The clipboard API needs a secure context.
  button.addEventListener("click", () => {
    navigator.clipboard.writeText(button.closest("section")?.querySelector("pre")?.textContent ?? "").then(
      () => (button.textContent = "Copied"),
      () => (button.textContent = "Not copied"),
    );
  });
}
