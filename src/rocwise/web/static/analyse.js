// The Analyse view: open a file, pick its columns, run.

import { all, attempt, entries, field, write } from "./forms.js";
import { describe, preview, refresh, toggleRank } from "./picks.js";
import { post, upload } from "./requests.js";
import { isBusy, outdate, reveal, showResult } from "./result.js";

const $ = (id) => document.getElementById(id);
const form = $("work").querySelector("form");
const panel = $("work").querySelector(".result");
const READING = ["sheet", "decimal", "missing_code"];

// The open file: its token and overview, and `send`, which gives it to the server (again).
let source;

function showStart(shown) {
  $("start").hidden = !shown;
  $("work").hidden = shown;
  $("back").hidden = !source;
}

// The server forgets old files to bound its memory, and all of them when it restarts.
async function ask(label, address, values) {
  const asked = source;
  const once = () => post(label, address, { ...values, file: asked.file });
  return once().catch(async (error) => {
    if (error.status !== 410) throw error;
    asked.file = (await asked.send()).file;
    return once();
  });
}

/** Enter values in turn, since one choice fills the list of the next. */
function enter(values) {
  refresh(form, source.overview);
  for (const box of all(form, ".field")) {
    const value = values[box.dataset.name];
    if (value === undefined || value === null) continue;
    write(box, value);
    for (const row of all(box, "[role=group]")) {
      for (const label of Array.isArray(value) ? value : (value[row.dataset.score] ?? [])) {
        all(row, "button").filter((button) => button.value === label).forEach(toggleRank);
      }
    }
    refresh(form, source.overview);
  }
}

// The outcome is suggested, and the score if there is only one. The positive class never is.
function showOverview(overview, suggest) {
  source.overview = overview;
  $("file-name").textContent = overview.file;
  $("file-size").textContent = describe(overview);
  $("preview").lastElementChild.replaceChildren(...preview(overview));
  const { sheet, truth, score, columns } = overview;
  const candidates = columns.filter(({ name, kind }) => kind === "numbers" && name !== truth);
  enter({ sheet });
  if (suggest) enter({ truth, scores: candidates.length === 1 ? score : null });
}

async function open(send) {
  const { file, arguments: ready } = await send();
  const overview = await post("Reading the file", "/api/columns", { file });
  source = { file, send };
  outdate(panel);
  panel.hidden = true;
  delete panel.dataset.tab;
  form.reset();
  for (const row of all(form, "[data-key]")) row.remove();
  for (const each of all(form, ".error")) each.textContent = "";
  $("preview").open = true;
  showOverview(overview, !ready);
  showStart(false);
  scrollTo(0, 0);
  if (!ready) return;
  form.elements.task.value = ready.positive_counts ? "counts" : ready.predictors ? "fit" : "study";
  enter(ready);
  await run();
}

function openFile(file) {
  location.hash = "analyse";
  showStart(true);
  attempt($("start"), () => open(() => upload(file)));
}

function run() {
  const answer = async () => {
    const values = entries(form);
    for (const [name, value] of Object.entries(values)) {
      if (value instanceof File) values[name] = (await upload(value)).file;
    }
    return ask("Analysing", `/api/run/${form.elements.task.value}`, values);
  };
  const adopt = (cutoff) => {
    enter({ rule: "given", cutoff });
    panel.dataset.tab = "Results";
    run();
  };
  const adopts = !field(form, "rule").hidden;
  return attempt(form, async () => {
    if (!(await showResult(panel, answer(), adopts && adopt))) return;
    $("preview").open = false;
    reveal(panel);
  });
}

async function reread(changed) {
  const { truth } = entries(form);
  const values = Object.entries(entries(form)).filter(([name]) => READING.includes(name));
  const overview = await ask("Reading the file", "/api/columns", Object.fromEntries(values));
  $("preview").open ||= changed === "sheet";
  showOverview(overview, changed === "sheet" && !overview.columns.some(({ name }) => name === truth));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!isBusy(panel)) run();
});
form.addEventListener("input", () => outdate(panel));
form.addEventListener("change", ({ target }) => {
  const box = target.closest(".field");
  if (box) box.querySelector(".error").textContent = "";
  refresh(form, source.overview);
  if (READING.includes(box?.dataset.name)) attempt(form, () => reread(box.dataset.name));
});
field(form, "score_order").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  toggleRank(target);
  target.focus();
  outdate(panel);
});

$("change").addEventListener("click", () => showStart(true));
$("back").addEventListener("click", () => showStart(false));
$("file").addEventListener("change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = ""; // So that the same file, once corrected, can be chosen again.
});
const useCells = () => openFile(new File([$("cells").value], "pasted.tsv"));
$("use-cells").addEventListener("click", useCells);
$("cells").addEventListener("input", ({ inputType }) => {
  $("use-cells").hidden = !$("cells").value.trim();
  if (inputType === "insertFromPaste") useCells();
});
for (const button of all(document, "[data-example]")) {
  const send = () => post("Opening the example", `/api/examples/${button.dataset.example}`);
  button.addEventListener("click", () => attempt($("start"), () => open(send)));
}
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") openFile(event.dataTransfer.files[0]);
  });
}
