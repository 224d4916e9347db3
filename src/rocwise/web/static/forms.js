// Reading and filling the fields of a form, and showing errors beside them.

import { Refusal } from "./requests.js";

export const all = (root, selector) => [...root.querySelectorAll(selector)];
export const field = (form, name) => all(form, ".field").find((each) => each.dataset.name === name);

export function read(box) {
  const checked = all(box, "input:checked").map((input) => input.value);
  switch (box.dataset.kind) {
    case "choices":
    case "columns":
    case "labels":
      return checked;
    case "order": {
      const ranked = (row) => all(row, "[aria-pressed=true]").map((button) => button.value);
      const pairs = all(box, "[data-score]").map((row) => [row.dataset.score, ranked(row)]);
      const given = pairs.filter(([, labels]) => labels.length);
      return given.length ? Object.fromEntries(given) : "";
    }
    case "direction": {
      const pairs = all(box, "select").map((select) => [select.dataset.score, select.value]);
      const ways = new Set(pairs.map(([, way]) => way));
      return ways.size > 1 ? Object.fromEntries(pairs) : ways.has("lower") ? "lower" : "";
    }
    case "flag":
      return checked[0] ?? "";
    case "file":
      return box.querySelector("input").files[0] ?? "";
    default:
      return box.querySelector("input, select").value;
  }
}

export function write(box, value) {
  const values = [value].flat().map(String);
  for (const control of all(box, "input:not([type=file]), select")) {
    if (control.matches("[type=checkbox], [type=radio]")) control.checked = values.includes(control.value);
    else if ("score" in control.dataset && typeof value === "object") control.value = value[control.dataset.score] ?? "higher";
    else control.value = values.join("; ");
  }
}

/** The entries of the fields that apply and are not empty. */
export function entries(form) {
  const pairs = all(form, ".field:not([hidden])").map((box) => [box.dataset.name, read(box)]);
  return Object.fromEntries(pairs.filter(([, value]) => value.length !== 0));
}

/** Run `work`. If it is refused, say why next to the field concerned; entries stay as they are. */
export async function attempt(root, work) {
  for (const each of all(root, ".error")) each.textContent = "";
  for (const each of all(root, "[aria-invalid]")) each.removeAttribute("aria-invalid");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const named = field(root, error.field === "score" ? "scores" : error.field);
    const box = named?.hidden ? undefined : named;
    const place = box?.querySelector(".error") ?? root.querySelector(".error.general");
    place.textContent = error.message;
    place.closest("details")?.setAttribute("open", "");
    const control = box?.querySelector("input, select, button");
    control?.setAttribute("aria-invalid", "true");
    control?.focus({ preventScroll: true });
    (box ?? place).scrollIntoView({ block: "nearest" });
  }
}
