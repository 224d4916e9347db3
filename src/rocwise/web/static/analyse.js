// The Analyse view. Everything on it is drawn from `state`; events change that, and `render` it.

import { $, all, button, make, same, setup } from "./basics.js";
import { columnsUsed, entriesFor, keyOf, resolve, tables, toSend } from "./entries.js";
import { about, hasChanged, upload } from "./files.js";
import { attempt, build, clearErrors, visit } from "./form.js";
import { describe, preview } from "./preview.js";
import { Purpose, release, share } from "./requests.js";
import { markResult, reveal, showResult } from "./result.js";

const analyses = setup.forms.filter(({ address }) => !address);
const usual = analyses.find(({ name }) => name === setup.usual);
const form = $("analysis");
const panel = $("work").querySelector(".result");
const UNREAD = { columns: [], sheets: [] };

// This much outlives a reload. It names columns and labels, but holds no rows.
const state = {
  file: undefined,
  analysis: usual.name,
  entries: {},
  used: [], // The columns that were in use when the file was last read.
  result: undefined, // Its token, and the `request` that it answers.
  ...JSON.parse(sessionStorage.getItem("analyse")),
};
let overview = UNREAD; // What the file holds, when read with the options `overview.asked`.
let atStart = true;
let drawn = {};

const opening = new Purpose();
const reading = new Purpose(render);
const running = new Purpose(render);

const questions = analyses.map(({ name, title, purpose }) => {
  const node = button(make("b", {}, title), () => {
    $("questions").open = false;
    edit(() => (state.analysis = name));
    $("kind").focus();
  });
  node.append(make("span", {}, purpose));
  return node;
});

const chosen = () => analyses.find(({ name }) => name === state.analysis) ?? usual;
const applying = () => resolve(chosen().fields, state.entries, state.file, overview);
/** The entries as they stand. A file that is sent again has a new token, but is the same file. */
const request = () => JSON.stringify([state.analysis, toSend(applying(), "name")]);

const readingFields = () => chosen().fields.filter(({ name }) => chosen().reading.includes(name));

function readingOptions(entries = state.entries) {
  const pairs = readingFields().map((field) => [field.name, entries[keyOf(field)]]);
  return Object.fromEntries(pairs.filter(([, value]) => value));
}

const isRead = () => same(overview.asked, readingOptions());

function render() {
  $("start").hidden = !atStart;
  $("work").hidden = atStart;
  $("back").hidden = !state.file;
  if (!state.file) return;
  const shown = applying();
  if (drawn.analysis !== state.analysis) {
    drawn.show = build(form, chosen().fields, { enter, choose: chooseTable });
  }
  drawn.show(shown);
  if (drawn.overview !== overview) $("rows").replaceChildren(...(overview.asked ? preview(overview) : []));
  drawn = { ...drawn, analysis: state.analysis, overview };
  $("kind").value = state.analysis;
  questions.forEach((each, at) => each.setAttribute("aria-current", analyses[at] === chosen()));
  $("purpose").textContent = chosen().purpose;
  $("file-name").textContent = state.file.name;
  $("file-size").textContent = isRead() ? describe(overview) : reading.busy ? "Reading…" : "Not yet read";
  $("rows").classList.toggle("faded", !isRead());
  const current = isRead() && state.result?.request === request();
  markResult(panel, { current, busy: running.busy });
  if (overview.asked) state.used = columnsUsed(shown);
  sessionStorage.setItem("analyse", JSON.stringify(state));
}

/** Change the state. Work on the earlier entries ends, and so do complaints about them. */
function edit(change) {
  running.stop();
  change();
  clearErrors(form);
  render();
}

function enter(field, value, item) {
  const earlier = state.entries[keyOf(field)];
  const entry = field.kind === "table" ? { ...earlier, chosen: value }
    : item === undefined ? value : { ...earlier, [item]: value };
  edit(() => (state.entries[keyOf(field)] = entry));
}

async function look(job, file, asked) {
  const found = await about(job, [file], () => job.post("/api/columns", { ...asked, file: file.token }));
  return { ...found, asked };
}

let pending = {};

/** Bring the overview in line with the entries, and say whether it now is. */
async function read() {
  const asked = readingOptions();
  if (reading.busy && same(asked, pending.asked)) return pending.done;
  reading.stop();
  if (isRead()) return true;
  const done = reading.start("Reading the file", async (job) => {
    const found = await look(job, state.file, asked);
    $("preview").open ||= found.sheet !== overview.sheet;
    overview = found;
  });
  pending = { asked, done };
  return done;
}

function chooseTable(field, chosenFile) {
  const take = async (job) => {
    const other = await upload(job, chosenFile);
    const { sheet, sheets } = await look(job, other, {});
    other.sheets = sheets;
    release(state.entries[keyOf(field)]?.other);
    const value = JSON.stringify([false, sheets.length > 1 ? sheet : ""]);
    // Another file of the same name is other data.
    edit(() => {
      state.entries[keyOf(field)] = { other, chosen: value };
      if (state.result) state.result.request = undefined;
    });
  };
  attempt(form, () => opening.start("Reading the file", take));
}

function present(answer) {
  const { fields } = chosen();
  const cutoff = fields.find(({ kind }) => kind === "cutoff");
  const adopt = (value) => {
    const given = cutoff.each ? { [applying().get(cutoff.of)?.rows[0].value ?? "Score"]: value } : value;
    edit(() => Object.assign(state.entries, entriesFor(fields, { [cutoff.name]: given })));
    panel.dataset.tab = "Results";
    run();
  };
  const source = { origin: state.result.origin, unsaved: state.file.unsaved && state.file };
  showResult(panel, answer, { adopt: cutoff && adopt, source });
  $("preview").open = false;
}

async function run() {
  const named = ({ source, sheet }) => source.name + (sheet ? `, sheet ${sheet}` : "");
  const analyse = async (job) => {
    if (!(await read())) return job.end();
    // A suggested column that has been run is a choice, and no later suggestion replaces it.
    for (const { field, rows } of applying().values()) {
      if (field.suggested && field.kind !== "sheet" && rows[0].value.length) state.entries[keyOf(field)] = rows[0].value;
    }
    const others = tables(applying());
    const ask = () => job.post(`/api/run/${chosen().name}`, { ...toSend(applying()), file: state.file.token });
    const answer = await about(job, [state.file, ...others.map(({ source }) => source)], ask);
    const origin = [{ source: state.file, sheet: overview.sheet }, ...others].map(named).join("; with ");
    release(state.result);
    state.result = { token: answer.token, request: request(), origin };
    present(answer);
  };
  noteChange();
  if (await attempt(form, () => running.start("Analysing", analyse))) reveal(panel);
}

async function noteChange() {
  const { file } = state;
  const changed = await hasChanged(file);
  if (file === state.file) $("changed").hidden = !changed;
}

/** Read a new file. If it has most of the columns in use, as a corrected copy does, choices stay. */
async function firstLook(job, file, used) {
  const fits = ({ columns }) => 2 * used.filter((name) => columns.some((each) => each.name === name)).length > used.length;
  const entries = { ...state.entries };
  let found = UNREAD;
  // The copy may have other sheets, or no need of an option. Only what is refused is dropped.
  while (used.length && found === UNREAD) {
    try {
      found = await look(job, file, readingOptions(entries));
    } catch (error) {
      const refused = readingFields().find((field) => field.name === error.field && entries[keyOf(field)]);
      if (!refused) break;
      delete entries[keyOf(refused)];
    }
  }
  if (fits(found)) return { found, entries };
  if (!same(found.asked, {})) {
    // A file that needs a reading option still opens, so that the option can be given.
    found = await look(job, file, {}).catch((error) => {
      if (!chosen().reading.includes(error.field)) throw error;
      return UNREAD;
    });
  }
  for (const field of readingFields()) delete entries[keyOf(field)];
  return { found, entries: fits(found) ? entries : {} };
}

/**
 * Open the file that `fetch(job)` gives. With `ready`, arguments of the usual analysis, run that.
 * A file that is `unsaved` is on no disk of the user's.
 */
export async function open(fetch, { ready, unsaved } = {}) {
  running.stop();
  reading.stop();
  showStart(true);
  const take = async (job) => {
    const file = Object.assign(await upload(job, await fetch(job)), { unsaved });
    const { found, entries } = await firstLook(job, file, ready ? [] : state.used);
    running.stop();
    reading.stop();
    [state.file, state.result].forEach(release);
    Object.assign(state, { file, result: undefined, entries });
    if (ready) Object.assign(state, { analysis: usual.name, entries: entriesFor(usual.fields, ready) });
    overview = found;
  };
  if (!(await attempt($("start"), () => opening.start("Reading the file", take)))) return;
  panel.replaceChildren();
  delete panel.dataset.tab;
  $("preview").open = $("changed").hidden = true;
  showStart(false);
  scrollTo(0, 0);
  await (ready ? run() : attempt(form, read));
}

function showStart(shown) {
  atStart = shown;
  render();
}

/** After a reload, take up the file and the result, as far as the server still holds them. */
async function resume() {
  // A duplicated tab starts with the tokens of the first, and neither may take them from the other.
  if (performance.getEntriesByType("navigation")[0]?.type !== "reload") {
    [state.file, state.result, ...Object.values(state.entries).map((entry) => entry?.other)].forEach(share);
  }
  const take = async (job) => {
    const { file } = state;
    state.file = undefined;
    overview = await look(job, file, readingOptions()).catch((error) => {
      if (error.status !== 422) throw error;
      return UNREAD;
    });
    state.file = file;
    if (state.result?.request !== request()) return;
    const answer = await job.get(`/results/${state.result.token}`).catch(() => job.signal.throwIfAborted());
    if (answer) present(answer);
  };
  if (!(await attempt($("start"), () => opening.start("Reading the file", take)))) return render();
  showStart(false);
  attempt(form, read);
}

$("questions").lastElementChild.append(...questions);
$("kind").append(...analyses.map(({ name, title }) => make("option", { value: name }, title)));
$("kind").addEventListener("input", ({ target }) => edit(() => (state.analysis = target.value)));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!running.busy) run();
});
// Not on every key: a file is read again once its option has been entered.
form.addEventListener("change", ({ target }) => {
  if (chosen().reading.includes(target.closest(".field")?.dataset.name)) attempt(form, read);
});
$("reading").addEventListener("click", () => {
  const boxes = all(form, "details .field").filter(({ dataset }) => chosen().reading.includes(dataset.name));
  [boxes.at(-1), boxes[0]].forEach(visit);
});
$("change").addEventListener("click", () => showStart(true));
$("back").addEventListener("click", () => {
  opening.stop();
  showStart(false);
});
addEventListener("focus", noteChange);
if (state.file) resume();
