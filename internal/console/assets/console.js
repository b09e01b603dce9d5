// Keeps a page current. Every page works without this.

const period = 2000;
let live = true;

/**
 * Makes a node like another with the fewest changes, so that focus stays where it is.
 * @param {ChildNode} node
 * @param {ChildNode} model
 */
function morph(node, model) {
  if (node.isEqualNode(model)) return;
  if (!(node instanceof Element && model instanceof Element && sameThing(node, model))) return node.replaceWith(model);
  for (const name of node.getAttributeNames()) if (!model.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of model.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  const models = [...model.childNodes];
  for (const child of [...node.childNodes]) {
    const next = models.shift();
    if (next) morph(child, next);
    else child.remove();
  }
  node.append(...models);
}

/**
 * Reports whether one element may become another. A link or a button may not become a different one.
 * @param {Element} a
 * @param {Element} b
 */
function sameThing(a, b) {
  return a.tagName === b.tagName && ["id", "href", "value"].every((name) => a.getAttribute(name) === b.getAttribute(name));
}

/**
 * Reports whether a person is reading, selecting or waiting for something in a region.
 * @param {Element} region
 */
function inUse(region) {
  const selection = getSelection();
  const selected = selection && !selection.isCollapsed && selection.containsNode(region, true);
  return selected || region.matches("[aria-busy]") || region.querySelector("details[open], :popover-open, [aria-busy]");
}

/**
 * @param {string} id
 * @param {boolean} shown
 */
function show(id, shown) {
  document.getElementById(id)?.toggleAttribute("hidden", !shown);
}

async function refresh() {
  const response = await fetch(location.href, { redirect: "manual", signal: AbortSignal.timeout(10_000) });
  if (response.status >= 500) throw new Error(response.statusText);
  if (!response.ok && response.status !== 400) return location.reload(); // signed out, or it is gone
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const region of document.querySelectorAll("[data-live]")) {
    const model = page.getElementById(region.id);
    const version = region.getAttribute("data-version");
    if (!model) continue;
    // What is being judged is never replaced under a person's eyes.
    if (version) show("stale", version !== model.getAttribute("data-version"));
    else if (live && !inUse(region)) morph(region, model);
  }
}

async function poll() {
  if (live && !document.hidden) {
    await refresh().then(
      () => show("offline", false),
      () => show("offline", true),
    );
  }
  setTimeout(poll, period);
}

// An error page would only get its error again.
if (document.querySelector("[data-live]") && !document.getElementById("error")) setTimeout(poll, period);

// A reload then neither sends a form again nor repeats its notice.
const here = new URL(location.href);
here.searchParams.delete("done");
history.replaceState(null, "", here);

for (const button of document.querySelectorAll("[data-pause]")) {
  button.removeAttribute("hidden");
  button.addEventListener("click", () => button.setAttribute("aria-pressed", String((live = !live))));
}

// The clipboard exists only on HTTPS and loopback.
for (const button of isSecureContext ? document.querySelectorAll("[data-copy]") : []) {
  button.removeAttribute("hidden");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling?.textContent ?? "");
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), period);
  });
}

// A form is sent once, however often its button is pressed.
addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!(form instanceof HTMLFormElement) || !button) return;
  if (form.ariaBusy) return event.preventDefault();
  const label = [...button.childNodes];
  form.ariaBusy = "true";
  button.classList.add("busy");
  if (button.dataset.busy) button.textContent = button.dataset.busy;
  const waiting = new AbortController();
  const restore = () => {
    waiting.abort();
    form.ariaBusy = null;
    button.classList.remove("busy");
    button.replaceChildren(...label);
  };
  addEventListener("pageshow", restore, { signal: waiting.signal }); // by the Back button
  addEventListener("keydown", ({ key }) => key === "Escape" && restore(), { signal: waiting.signal }); // which stops the load
});
