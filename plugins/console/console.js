"use strict";
// Keeps a live view current. All else works without this script.
const main = document.querySelector("main");
const stale = document.getElementById("stale");

// Changes only what differs, so that the focus, a selection and a click under way all survive.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeName !== fresh.nodeName || old.nodeType !== Node.ELEMENT_NODE) {
    old.replaceWith(fresh);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);
  const olds = [...old.childNodes];
  const freshes = [...fresh.childNodes];
  freshes.forEach((child, index) => (olds[index] ? update(olds[index], child) : old.append(child)));
  olds.slice(freshes.length).forEach(child => child.remove());
}

async function refresh() {
  const reply = await fetch(location.href, { signal: AbortSignal.timeout(5000) });
  if (reply.status === 401) return location.reload();
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  // Now stays live while the ledger cannot be read, and says why.
  if (!reply.ok && !page.querySelector("main[data-live]")) throw new Error(reply.statusText);
  update(main, page.querySelector("main"));
  update(document.querySelector("footer p"), page.querySelector("footer p"));
}

async function keepCurrent() {
  let currentAt = new Date();
  while (main.hasAttribute("data-live")) {
    await new Promise(resolve => setTimeout(resolve, 750));
    if (document.hidden) continue;
    try {
      await refresh();
      currentAt = new Date();
      stale.hidden = true;
    } catch {
      stale.textContent = `signalbus does not answer. These figures are of ${currentAt.toLocaleTimeString()}.`;
      stale.hidden = false;
    }
  }
}

keepCurrent();
