// The lists of the analysis form, filled from what the server found in the file.

import { all, field, read, write } from "./forms.js";

const { make } = rocwiseExplorer;
const count = (number) => number.toLocaleString("en");
const brief = (end) => (typeof end === "number" ? Number(end.toPrecision(7)) : end);
const MOST_CATEGORIES = 50;
const MOST_PREVIEW_COLUMNS = 60;

// Replace a field's options and keep its entry. Options that are the same stay, and keep focus.
function refill(box, source, build) {
  if (box.dataset.source === JSON.stringify(source)) return;
  box.dataset.source = JSON.stringify(source);
  const before = read(box);
  const holder = box.querySelector(".options") ?? box.querySelector("select");
  holder.replaceChildren(...build());
  write(box, before);
  if (holder.selectedIndex === -1) holder.selectedIndex = 0;
}

const option = (value, text = value) => make("option", { value }, text);
const tick = (attributes, aside) =>
  make("label", {}, make("input", attributes), make("span", {}, attributes.value), make("small", {}, aside));

// One row for each of these columns. The rows of those that stay keep their entries.
function perScore(box, columns, build, identity) {
  const holder = box.querySelector(".options");
  const keys = columns.map((column) => JSON.stringify(identity(column)));
  const earlier = new Map([...holder.children].map((row) => [row.dataset.key, row]));
  if (keys.join() === [...earlier.keys()].join()) return;
  holder.replaceChildren(...columns.map((column, at) => earlier.get(keys[at]) ?? build(column)));
  keys.forEach((key, at) => (holder.children[at].dataset.key = key));
}

const directionRow = ({ name }) =>
  make("label", {}, make("span", {}, name),
    make("select", { "data-score": name }, option("higher"), option("lower")));
const orderRow = ({ name, labels }) =>
  make("div", { "data-score": name, role: "group", "aria-label": name }, make("small", {}, name),
    ...Object.keys(labels).map((value) => make("button", { type: "button", value }, value)));

/** Put a category after those already ranked, or take it out of the ranking. */
export function toggleRank(button) {
  const ranked = button.getAttribute("aria-pressed") !== "true";
  button.setAttribute("aria-pressed", ranked);
  const others = all(button.parentNode, "button:not([aria-pressed=true])");
  button.parentNode.insertBefore(button, others.find((each) => each !== button) ?? null);
}

/** Bring every list, and which fields apply, in line with the file and the entries. */
export function refresh(form, { columns, sheets }) {
  const task = form.elements.task.value;
  const box = (name) => field(form, name);
  const named = (name) => columns.find((column) => column.name === name);
  const names = columns.map((column) => column.name);
  for (const each of all(form, "[data-tasks]")) each.hidden = !each.dataset.tasks.split(" ").includes(task);
  const only = (name, wanted) => (box(name).hidden ||= !wanted);

  refill(box("sheet"), sheets, () => sheets.map((sheet) => option(sheet)));
  only("sheet", sheets.length > 1);
  for (const each of all(form, "[data-kind=column]")) {
    const blank = option("", "required" in each.dataset ? "Choose a column" : "None");
    refill(each, names, () => [blank, ...names.map((name) => option(name))]);
  }

  const truth = read(box("truth"));
  const labels = Object.entries(named(truth)?.labels ?? {});
  for (const name of ["positive", "negative"]) {
    const type = labels.length > 2 ? "checkbox" : "radio";
    refill(box(name), labels, () => labels.map(([value, rows]) => tick({ type, name, value }, count(rows))));
  }
  only("positive", labels.length > 0);
  only("negative", labels.length > 2);

  const taken = task === "counts" ? [read(box("positive_counts")), read(box("negative_counts"))] : [truth];
  const free = columns.filter(({ name, kind }) => !taken.includes(name) && kind !== "empty");
  for (const each of all(form, "[data-kind=columns]")) {
    refill(each, free, () => free.map(({ name, kind }) => tick({ type: "checkbox", value: name }, kind)));
  }

  const scores = read(box("scores")).map(named);
  perScore(box("direction"), scores, directionRow, ({ name }) => name);
  only("direction", scores.length > 0);
  const worded = scores.filter(
    ({ kind, n_distinct }) => ["labels", "unclear"].includes(kind) && n_distinct <= MOST_CATEGORIES,
  );
  perScore(box("score_order"), worded, orderRow, ({ name, labels }) => [name, Object.keys(labels)]);
  only("score_order", worded.length > 0);
  only("cutoff", read(box("rule")) === "given");
}

export function describe({ n_rows, columns, complete }) {
  return `${complete ? "" : "Over "}${count(n_rows)} rows, ${count(columns.length)} columns`;
}

export function preview({ columns, preview: rows }) {
  const shown = columns.slice(0, MOST_PREVIEW_COLUMNS);
  const align = (column) => (column.kind === "numbers" ? { class: "n" } : {});
  const heading = (column) =>
    make("th", align(column), column.name,
      // The range gives away a code such as 999.
      make("small", {}, column.low === null ? column.kind : `${brief(column.low)} to ${brief(column.high)}`),
      make("small", {}, `${count(column.n_missing)} missing`));
  const line = (cells) => make("tr", {}, ...shown.map((column, at) => make("td", align(column), cells[at] ?? "")));
  const table = make("table", { class: "grid" },
    make("thead", {}, make("tr", {}, ...shown.map(heading))),
    make("tbody", {}, ...rows.map(line)));
  const part = shown.length < columns.length ? `${shown.length} columns and ` : "";
  const problems = shown.map((column) => column.problem).filter(Boolean);
  return [
    make("div", { class: "scroll", tabindex: 0 }, table),
    make("small", {}, `The first ${part}${rows.length} rows. Rows that lack the outcome or a score are left out and counted.`),
    ...problems.map((text) => make("p", { class: "notes" }, text)),
  ];
}
