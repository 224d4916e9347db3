// The views, the lesson and the calculators. What follows # in the address says what is shown.

import "./analyse.js";
import { all, attempt, entries, write } from "./forms.js";
import { post } from "./requests.js";
import { isBusy, outdate, parse, reveal, showResult } from "./result.js";

const calculators = new Map(all(document, "[data-calculator]").map((each) => [each.dataset.calculator, each]));

function calculate(name) {
  const [form, panel] = calculators.get(name).children;
  const values = entries(form);
  const address = `#${name}?${new URLSearchParams(values)}`;
  history.replaceState(null, "", address);
  for (const link of all(document, `[data-tool=${name}], [data-view=calculators]`)) link.href = address;
  return attempt(form, () => showResult(panel, post("Calculating", `/api/run/${name}`, values)));
}

async function teach() {
  const lesson = document.getElementById("lesson");
  if (lesson.children.length) return;
  const { file, arguments: ready } = await post("Opening the example", "/api/examples/mice");
  const { html } = await post("Opening the example", "/api/run/study", { file, ...ready });
  lesson.replaceChildren(parse(html).querySelector(".explorer"));
  rocwiseExplorer.mount(lesson.firstElementChild);
}

function route() {
  const [name, query] = location.hash.slice(1).split("?");
  const view = calculators.has(name) ? "calculators" : name === "explore" ? name : "analyse";
  for (const link of all(document, "[data-view]")) {
    link.setAttribute("aria-current", link.dataset.view === view);
    document.getElementById(`${link.dataset.view}-view`).hidden = link.dataset.view !== view;
  }
  for (const link of all(document, "[data-tool]")) link.setAttribute("aria-current", link.dataset.tool === name);
  for (const [key, calculator] of calculators) calculator.hidden = key !== name;
  if (view === "explore") attempt(document.getElementById("explore-view"), teach);
  if (view !== "calculators") return;
  if (query !== undefined) {
    const given = new URLSearchParams(query);
    for (const box of all(calculators.get(name), ".field")) {
      write(box, given.get(box.dataset.name) ?? "");
      if (given.has(box.dataset.name)) box.closest("details")?.setAttribute("open", "");
    }
  }
  calculate(name);
}

for (const [name, { children: [form, panel] }] of calculators) {
  form.addEventListener("input", () => outdate(panel));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (isBusy(panel)) return;
    await calculate(name);
    if (!panel.inert) reveal(panel);
  });
}
addEventListener("hashchange", route);
route();
