// A control for each kind of field. It holds no state: it calls `enter`, and is told what to `show`.

import { all, button, make, same, setup } from "./basics.js";
import { isList, isNeeded } from "./entries.js";

const NUMERIC = ["number", "whole"];
const MANY_OPTIONS = 50;
const option = ({ value, text }) => make("option", { value }, text);

function typed(field, row, enter) {
  const node = make("input", { type: "text", placeholder: field.default });
  if (NUMERIC.includes(field.kind)) node.inputMode = "decimal";
  node.addEventListener("input", () => enter(node.value));
  return { node, show: (value) => node.value === value || (node.value = value) };
}

function flag(field, row, enter) {
  const node = make("input", { type: "checkbox" });
  node.addEventListener("input", () => enter(node.checked ? "yes" : ""));
  return { node, show: (value) => (node.checked = value === "yes") };
}

function list(field, { options }, enter) {
  const full = field.kind === "sheet" || field.default;
  const blank = full ? [] : [{ value: "", text: isNeeded(field) ? "Choose…" : field.unset }];
  const switches = Object.entries(field.switches).map(([value, text]) => ({ value, text }));
  const every = () => [...blank, ...options, ...switches];
  const node = make("select");
  // Hundreds of classes with hundreds of columns each would stall the page: a list fills when used.
  let isFilled = field.kind !== "classes" || options.length <= MANY_OPTIONS;
  function fill() {
    const { value } = node;
    node.replaceChildren(...every().map(option));
    [node.value, isFilled] = [value, true];
  }
  if (isFilled) fill();
  for (const name of ["focus", "pointerdown"]) node.addEventListener(name, () => isFilled || fill());
  node.addEventListener("input", () => enter(node.value));
  function show(value) {
    if (!isFilled) node.replaceChildren(option(every().find((each) => each.value === value)));
    node.value = value;
  }
  return { node, show };
}

/** Columns go in the order of their ticks, which says which score is measured against which. */
function ticks(field, { item = "", options }, enter) {
  const ordered = field.kind === "columns" && !field.of;
  let ticked = [];
  // Of two labels one is picked. It is no radio button, which could not be cleared.
  const isSingle = field.kind === "labels" && options.length <= 2;
  const tick = ({ value, text, aside }) =>
    make("label", {}, make("input", { type: "checkbox", value, name: field.name + item }), make("span", {}, text), make("small", {}, aside));
  const node = make("div", {}, ...options.map(tick));
  const inputs = all(node, "input");
  node.addEventListener("input", ({ target }) => {
    const isAlone = (input) => isSingle || options[inputs.indexOf(input)].alone;
    const isKept = (input) => input === target || !(isAlone(input) || isAlone(target));
    const values = inputs.filter((each) => each.checked && isKept(each)).map((each) => each.value);
    enter(ordered ? [...new Set([...ticked.filter((each) => values.includes(each)), ...values])] : values);
  });
  function show(values) {
    ticked = values;
    for (const input of inputs) {
      input.checked = values.includes(input.value);
      input.nextSibling.dataset.rank = ordered && input.checked && values.length > 1 ? values.indexOf(input.value) + 1 : "";
    }
  }
  return { node, show };
}

/** For columns of which there are mostly none or one: a list for each, and one for the next. */
function chain(field, { options }, enter) {
  const node = make("div", { class: "chain" });
  const link = (at) => {
    const blank = { value: "", text: at ? "No further column" : field.unset };
    const label = at ? `${field.label}, column ${at + 1}` : field.label;
    return make("select", { "aria-label": label }, ...[blank, ...options].map(option));
  };
  node.addEventListener("input", () => enter([...new Set(all(node, "select").map(({ value }) => value))].filter(Boolean)));
  function show(values) {
    while (node.children.length <= values.length) node.append(link(node.children.length));
    while (node.children.length > values.length + 1) node.lastChild.remove();
    all(node, "select").forEach((each, at) => (each.value = values[at] ?? ""));
  }
  return { node, show };
}

/** A click puts a category after those already ranked, or takes it out of the ranking. */
function ranking(field, { options }, enter) {
  let ranked;
  const toggle = (value) => (ranked.includes(value) ? ranked.filter((each) => each !== value) : [...ranked, value]);
  const buttons = new Map(options.map(({ value }) => [value, button(value, () => {
    enter(toggle(value));
    buttons.get(value).focus();
  })]));
  const node = make("div", { class: "ranking" });
  function show(values) {
    if (same(values, ranked)) return;
    ranked = values;
    node.replaceChildren(...[...new Set([...ranked, ...buttons.keys()])].map((value) => buttons.get(value)));
    buttons.forEach((each, value) => each.setAttribute("aria-pressed", ranked.includes(value)));
  }
  return { node, show };
}

/** A number for each of some measures, as the text `auc=0.8; sensitivity=0.9`, or one bare number. */
function bounds(field, row, enter) {
  const lines = make("div");
  const measures = [{ value: "", text: field.unset }, ...Object.entries(setup.measures).map(([value, text]) => ({ value, text }))];
  function line([number = "", measure = ""] = []) {
    const list = make("select", { "aria-label": "Claimed measure" }, ...measures.map(option));
    list.value = measure;
    return make("div", { class: "bound" }, list, make("input", { type: "text", inputmode: "decimal", value: number, "aria-label": "Value" }));
  }
  const text = () => [...lines.children]
    .map(({ children: [list, input] }) => (list.value ? `${list.value}=` : "") + input.value.trim())
    .filter(Boolean).join("; ");
  lines.addEventListener("input", () => enter(text()));
  function show(value) {
    if (lines.children.length && value === text()) return;
    lines.replaceChildren(...value.split("; ").map((part) => line(part.split("=").reverse())));
  }
  const add = button("Add a measure", () => lines.appendChild(line()).firstChild.focus(), { class: "copy" });
  return { node: make("div", {}, lines, add), show };
}

/** The control for one row of a field. */
export function control(field, row, enter) {
  const build = field.kind === "flag" ? flag
    : field.kind === "bounds" ? bounds
    : field.kind === "order" ? ranking
    : field.kind === "columns" && !isNeeded(field) && !field.of ? chain
    : isList(field) ? ticks
    : row.options ? list : typed;
  return build(field, row, enter);
}
