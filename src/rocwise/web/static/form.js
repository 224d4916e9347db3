// A form on the page, drawn from the fields that apply, with errors beside them.

import { all, button, make, same } from "./basics.js";
import { control } from "./controls.js";
import { hasRows, isList, isSet } from "./entries.js";
import { Refusal } from "./requests.js";

const NARROW = ["number", "whole", "ratio"];

/** One field. Its controls are made anew only when what they offer changes, so focus stays. */
class Box {
  constructor(prefix, field, actions) {
    const id = `${prefix}-${field.name}`;
    const grouped = hasRows(field) || isList(field) || field.kind === "bounds";
    const title = grouped ? make("legend", {}, field.label) : make("label", { for: id }, field.label);
    const holder = make("div", { class: grouped ? "options" : "single" });
    const narrow = NARROW.includes(field.kind) && !field.group && !grouped;
    const node = make(grouped ? "fieldset" : "div",
      { class: `field ${field.kind}${narrow ? " narrow" : ""}`, "data-name": field.name, "data-argument": field.argument },
      title,
      holder,
      field.kind === "table" ? chooser(field, actions) : "",
      make("div", { class: "remarks" },
        make("small", { id: `${id}-hint` }, field.hint),
        make("p", { class: "error", id: `${id}-error`, role: "alert" })));
    Object.assign(this, { id, field, actions, grouped, holder, node });
  }

  show(rows) {
    this.node.hidden = !rows;
    if (!rows) return;
    const offer = rows.map(({ item, options }, at) => [item, at && options === rows[0].options ? 0 : options]);
    const isNew = !same(offer, this.offer);
    if (isNew) this.#build(rows);
    this.offer = offer;
    rows.forEach(({ value }, at) => this.controls[at].show(value));
    // A suggested tick may be far down a long list.
    const tick = isNew && this.holder.querySelector("label:has(input:checked)");
    if (tick) this.holder.scrollTop += tick.getBoundingClientRect().bottom + 30 - this.holder.getBoundingClientRect().bottom;
  }

  #build(rows) {
    const { id, field, actions } = this;
    this.controls = rows.map((row) => control(field, row, (value) => actions.enter(field, value, row.item)));
    this.holder.replaceChildren(...rows.map(({ item }, at) => {
      const { node } = this.controls[at];
      if (item === undefined) return node;
      if (!isList(field)) return make("label", {}, make("span", {}, ...item.split(/(?<=:)/).flatMap((part) => [part, make("wbr")])), node);
      return make("div", { role: "group", "aria-label": item }, make("small", {}, item), node);
    }));
    const described = this.grouped ? this.node : Object.assign(this.controls[0].node, { id });
    described.setAttribute("aria-describedby", `${id}-error ${id}-hint`);
  }
}

function chooser(field, actions) {
  const input = make("input", { type: "file" });
  input.addEventListener("change", () => {
    if (input.files.length) actions.choose(field, input.files[0]);
    input.value = "";
  });
  return make("label", { class: "chooser" }, "Use another file…", input);
}

/** Fill `form` with these fields, and return the function that shows those that apply. */
export function build(form, fields, actions) {
  const boxes = fields.map((field) => new Box(form.id, field, actions));
  const grid = (group) => make("div", { class: "fields" }, ...boxes.filter(({ field }) => field.group === group).map(({ node }) => node));
  const groups = [...new Set(fields.map(({ group }) => group))].filter(Boolean);
  const sections = groups.map((group) => make("section", {}, make("h2", {}, group), grid(group)));
  const jumps = groups.map((group, at) => button(group, () => sections[at].scrollIntoView()));
  const index = make("nav", { "aria-label": "Groups of options" }, ...jumps);
  const more = make("details", {}, make("summary", {}, "More options"), index, ...sections);
  const folded = boxes.filter(({ field }) => field.group);
  // While the options are folded, those that are set stand above them: no entry acts unseen.
  const inSight = make("div", { class: "fields in-sight" });
  let set = [];
  function arrange() {
    sections.forEach((each, at) => (each.hidden = jumps[at].hidden = !each.querySelector(".field:not([hidden])")));
    if (more.open) return;
    inSight.append(...set.map(({ node }) => node).filter((node) => node.parentNode !== inSight));
  }
  more.addEventListener("toggle", () => {
    if (more.open && inSight.children.length) {
      const focused = document.activeElement;
      for (const { field, node } of folded) sections[groups.indexOf(field.group)].lastChild.append(node);
      focused.focus();
    }
    arrange();
  });
  more.hidden = !groups.length;
  form.querySelector(".entries").replaceChildren(grid(""), inSight, more);
  clearErrors(form);
  return (shown) => {
    for (const box of boxes) box.show(shown.get(box.field.name)?.rows);
    set = folded.filter(({ field }) => shown.get(field.name)?.rows.some(({ value }) => isSet(field, value)));
    arrange();
  };
}

export function clearErrors(root) {
  for (const each of all(root, ".error")) each.textContent = "";
  for (const each of all(root, "[aria-invalid]")) each.removeAttribute("aria-invalid");
}

/** Bring a field into view, and return its first control. */
export function visit(box) {
  box.closest("details")?.setAttribute("open", "");
  const first = box.querySelector("input, select, button");
  first?.focus({ preventScroll: true });
  box.scrollIntoView({ block: "nearest" });
  return first;
}

/** Return what `work` returns. If it is refused, say why next to the field concerned. */
export async function attempt(root, work) {
  clearErrors(root);
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // Of a cutoff's rule and its value, the later one is meant.
    const box = all(root, ".field:not([hidden])").findLast(({ dataset }) => error.field && [dataset.name, dataset.argument].includes(error.field));
    const place = box?.querySelector(".error") ?? root.querySelector(".error.general");
    place.textContent = error.message;
    visit(box ?? place)?.setAttribute("aria-invalid", "true");
  }
}
