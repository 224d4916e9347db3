// The views. What follows # in the address says which is shown.

import { $, all } from "./basics.js";
import { calculators, leaveCalculator, openCalculator } from "./calculators.js";
import { teach } from "./lesson.js";
import "./start.js";

function route() {
  const [, name, query] = location.hash.match(/^#?([^?]*)(?:\?(.*))?$/);
  const view = calculators.has(name) ? "calculators" : name === "explore" ? name : "analyse";
  for (const link of all(document, "[data-view]")) {
    link.setAttribute("aria-current", link.dataset.view === view);
    $(`${link.dataset.view}-view`).hidden = link.dataset.view !== view;
  }
  const known = calculators.has(name) || ["", "analyse", "explore"].includes(name);
  $("lost").textContent = known ? "" : `There is no calculator "${name}". Choose one under Calculators.`;
  leaveCalculator();
  if (view === "explore") teach();
  if (view === "calculators") openCalculator(name, query);
}

addEventListener("hashchange", route);
route();
