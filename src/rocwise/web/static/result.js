// A result on the page: the server's report, with tabs, downloads and buttons that copy.

import { all, attempt } from "./forms.js";
import { download } from "./requests.js";

const { make, mount } = rocwiseExplorer;
const latest = new WeakMap();

/** The server's templates escape every label, so their HTML can be used as it is. */
export function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

/** Grey out a result whose form has changed, and drop any answer that is still on its way. */
export function outdate(panel) {
  latest.delete(panel);
  panel.ariaBusy = null;
  panel.classList.add("stale");
  panel.inert = true;
}

/** Say whether the entries, as they stand, are being worked on. The server cannot stop a second run. */
export const isBusy = (panel) => Boolean(panel.ariaBusy);

function addCopyButton(node) {
  const label = node.matches(".scroll") ? "Copy table" : "Copy";
  const button = make("button", { type: "button", class: "copy" }, label);
  button.addEventListener("click", async () => {
    const forms = { "text/plain": node.innerText };
    // Tables keep their cells when pasted into Word or Excel.
    if (node.matches(".scroll")) forms["text/html"] = node.innerHTML;
    const blobs = Object.entries(forms).map(([type, text]) => [type, new Blob([text], { type })]);
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
  node.after(button);
}

function makeTabs(parts, panel) {
  const tabs = parts.map((part) => make("button", { type: "button" }, part.dataset.part));
  const open = (chosen) => {
    panel.dataset.tab = parts[chosen].dataset.part;
    parts.forEach((part, index) => {
      part.hidden = index !== chosen;
      tabs[index].setAttribute("aria-current", index === chosen);
    });
  };
  tabs.forEach((tab, index) =>
    tab.addEventListener("click", () => {
      open(index);
      // The slider is of use only with all of its views on the screen.
      if (parts[index].matches(".explore")) panel.scrollIntoView({ behavior: "smooth" });
    }),
  );
  open(Math.max(0, parts.findIndex((part) => part.dataset.part === panel.dataset.tab)));
  return make("nav", { class: "tabs", "aria-label": "Parts of the result" }, ...tabs);
}

/** Show the answer once it arrives, and say whether it was still wanted. */
export async function showResult(panel, pending, adopt) {
  outdate(panel);
  latest.set(panel, pending);
  panel.ariaBusy = true;
  await Promise.allSettled([pending]);
  if (latest.get(panel) !== pending) return false;
  panel.ariaBusy = null;
  const { html, reports } = await pending;

  const article = parse(html).firstElementChild;
  const links = reports.map(([label, href]) => make("a", { href, download: "" }, label));
  article.querySelector(".results").before(
    make("div", { class: "toolbar" },
      makeTabs(all(article, "[data-part]"), panel),
      make("span", { class: "downloads" }, "Download:", ...links)),
    make("p", { class: "error general", role: "alert" }),
  );
  all(article, ".copyable, .scroll").forEach(addCopyButton);
  all(article, ".explorer").forEach((root) => mount(root, adopt));
  for (const link of all(article, "a[download]")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      attempt(panel, () => download(link.href));
    });
  }
  panel.replaceChildren(article);
  panel.classList.remove("stale");
  panel.hidden = panel.inert = false;
  return true;
}

/** Bring a result into view, if it is not. */
export function reveal(panel) {
  const { top } = panel.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) panel.scrollIntoView();
}
