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
  const alike =
    node instanceof Element &&
    model instanceof Element &&
    node.cloneNode().isEqualNode(model.cloneNode()) &&
    node.childNodes.length === model.childNodes.length;
  if (!alike) return node.replaceWith(model);
  const models = [...model.childNodes];
  [...node.childNodes].forEach((child, i) => morph(child, models[i]));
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

if (document.querySelector("[data-live]")) setTimeout(poll, period);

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
  const restore = () => {
    form.ariaBusy = null;
    button.classList.remove("busy");
    button.replaceChildren(...label);
  };
  addEventListener("pageshow", restore, { once: true }); // by the Back button
  addEventListener("keydown", ({ key }) => key === "Escape" && restore(), { once: true }); // which stops the load
});
