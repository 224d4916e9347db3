// A result on the page: the server's report, with tabs, downloads and buttons that copy.

import { all, make } from "./basics.js";
import { save } from "./files.js";
import { attempt } from "./form.js";
import { Purpose } from "./requests.js";

const MOST_ACROSS = 16;

/** The server's templates escape every label, so their HTML can be used as it is. */
export function parse(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content;
}

/** Grey out a result unless it is that of the entries as they stand. */
export function markResult(panel, { current, busy, explained }) {
  panel.hidden = !panel.children.length;
  panel.inert = !current;
  panel.classList.toggle("stale", !current);
  panel.ariaBusy = busy || null;
  panel.toggleAttribute("data-explained", Boolean(explained));
}

function addCopyButton(node) {
  const label = node.matches(".scroll") ? "Copy table" : "Copy";
  const button = make("button", { type: "button", class: "copy" }, label);
  // A table is copied whole, and keeps its cells when pasted into Word or Excel.
  const lines = all(node, "tr").map(({ cells }) => [...cells].map((cell) => cell.textContent.replaceAll("\n", " ")).join("\t"));
  const whole = node.matches(".scroll") && { "text/plain": lines.join("\n"), "text/html": node.innerHTML };
  button.addEventListener("click", async () => {
    const forms = whole || { "text/plain": node.innerText };
    const blobs = Object.entries(forms).map(([type, text]) => [type, new Blob([text], { type })]);
    await navigator.clipboard.write([new ClipboardItem(Object.fromEntries(blobs))]);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  });
  node.after(button);
}

/** Let a cell break between an estimate and its limits, and nowhere else. */
function allowBreak(cell) {
  const [first, ...rest] = cell.textContent.split(/ (?=\()/);
  cell.replaceChildren(make("span", {}, first), ...rest.flatMap((part) => [" ", make("span", {}, part)]));
}

/** Continue a table that is too wide in further ones below it, so that no number is cut. */
function fit(holder) {
  const [table, ...further] = all(holder, "table");
  further.forEach((each) => each.remove());
  const show = (part, from, to) => all(part, "tr").forEach(({ cells }) =>
    [...cells].forEach((cell, at) => (cell.hidden = at > 0 && (at < from || at >= to))));
  const columns = table.rows[0].cells.length;
  for (let [part, from] = [table, 1]; from < columns; ) {
    let to = Math.min(columns, from + MOST_ACROSS);
    show(part, from, to);
    while (to > from + 1 && part.offsetWidth > holder.clientWidth + 1) show(part, from, --to);
    from = to;
    if (from < columns) part = holder.appendChild(table.cloneNode(true));
  }
}

function fitTables(part) {
  let width = 0;
  new ResizeObserver(([{ contentRect }]) => {
    if (!contentRect.width || contentRect.width === width) return;
    width = contentRect.width;
    requestAnimationFrame(() => all(part, ".scroll").forEach(fit));
  }).observe(part);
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

/** Say which files the result is of, and offer those that the command needs and no disk has. */
function nameOrigin(article, { origin, unsaved }) {
  article.querySelector("h1").after(make("p", { class: "origin" }, origin));
  if (!unsaved) return;
  const link = make("a", { href: `/files/${unsaved.token}`, download: unsaved.name }, unsaved.name);
  article.querySelector(".reproduce > p").append(" To repeat it, first save these rows as ", link, ".");
}

/** Show an answer. `adopt` takes a cutoff from the slider; `source` describes the data, if any. */
export function showResult(panel, { html, reports }, { adopt, source } = {}) {
  const article = parse(html).firstElementChild;
  const links = reports.map(([label, href]) => make("a", { href, download: "" }, label));
  if (source) nameOrigin(article, source);
  article.querySelector(".results").before(
    make("div", { class: "toolbar" },
      makeTabs(all(article, "[data-part]"), panel),
      make("span", { class: "downloads" }, "Download:", ...links)),
    make("p", { class: "error general", role: "alert" }),
  );
  all(article, ".copyable, .scroll").forEach(addCopyButton);
  all(article, ".grid:not(.wide) td.n").forEach(allowBreak);
  all(article, "[data-part]").forEach(fitTables);
  all(article, ".explorer").forEach((root) => rocwiseExplorer.mount(root, adopt));
  for (const link of all(article, "a[download]")) {
    const writing = new Purpose();
    const write = async (job) => {
      const file = await job.file(link.href);
      save(file, link.download || file.name);
    };
    link.addEventListener("click", (event) => {
      event.preventDefault();
      if (!writing.busy) attempt(panel, () => writing.start("Writing the file", write));
    });
  }
  panel.replaceChildren(article);
}

/** Bring a result into view, if it is not. */
export function reveal(panel) {
  const { top } = panel.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) panel.scrollIntoView();
}
