// The Analyse view. Everything on it is drawn from `state`; events change that, and `render` it.

import { $, all, button, make, same, setup } from "./basics.js";
import { columnsUsed, entriesFor, isEmpty, keyOf, resolve, tables, toSend } from "./entries.js";
import { about, check, isUnwatched, pickFile, readAt, upload } from "./files.js";
import { attempt, build, clearErrors, visit } from "./form.js";
import { describe, preview } from "./preview.js";
import { Purpose, Refusal, release, share } from "./requests.js";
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
  result: undefined, // Its token, the `request` that it answers, and the `choices` behind that.
  ...JSON.parse(sessionStorage.getItem("analyse")),
};
let overview = UNREAD; // What the file holds, when read with the options `overview.asked`.
let atStart = true;
let drawn = {};
let underWay; // The request of the latest run.

const opening = new Purpose();
const reading = new Purpose(render);
const running = new Purpose(render);

const questions = analyses.map(({ name, title, purpose }) => {
  const node = button(make("b", {}, title), () => {
    $("questions").open = false;
    edit(() => switchTo(name));
    $("kind").focus();
  });
  node.append(make("span", {}, purpose));
  return node;
});

const chosen = () => analyses.find(({ name }) => name === state.analysis) ?? usual;
const applying = () => resolve(chosen().fields, state.entries, state.file, overview);
/** The entries as they stand. A file that is sent again has a new token, but is the same file. */
const request = () => JSON.stringify([state.analysis, toSend(applying(), "read")]);
const filesInUse = () => [...new Set([state.file, ...tables(applying()).map(({ source }) => source)])];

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
  markResult(panel, { current: current && !filesInUse().some(({ changed }) => changed), busy: running.busy, explained: true });
  showNotices(current);
  if (overview.asked) state.used = columnsUsed(shown);
  sessionStorage.setItem("analyse", JSON.stringify(state));
}

function reopen(file) {
  const field = chosen().fields.find((each) => state.entries[keyOf(each)]?.other === file);
  pickFile((copy) => (field ? chooseTable(field, copy) : open(() => copy, { analysis: state.analysis })));
}

function restoreChoices() {
  const { analysis, entries } = state.result.choices;
  edit(() => Object.assign(state, { analysis, entries: { ...entries } }));
  attempt(form, read);
}

/** A cutoff that was picked from the data does not pass to a form that would take it as given. */
function switchTo(name) {
  const flag = ({ fields }) => fields.find((field) => field.name === "exploratory");
  const before = chosen();
  state.analysis = name;
  if (!flag(before) || flag(chosen()) || !state.entries[keyOf(flag(before))]) return;
  for (const field of before.fields) {
    if (field === flag(before) || field.kind === "cutoff") delete state.entries[keyOf(field)];
  }
}

const suggested = () => analyses.find(({ name }) => name === overview.analysis);
/** The options for which the file suggests a column. Classes are never guessed. */
const suggestedNames = () => (suggested()?.fields ?? [])
  .filter(({ name, kind }) => name in overview.arguments && ["column", "columns", "classes", "text"].includes(kind))
  .map(({ name }) => name);
/** Those that tell of follow-up or of readings, without which the answer would be wrong. */
const design = () => suggestedNames().filter((name) => !["truth", "score", "scores"].includes(name));
const suitsSuggestion = () => chosen() === suggested()
  || (design().length > 0 && design().every((name) => chosen().fields.some((field) => field.name === name)));

/** Whether the suggested score is one of several columns of numbers that have no other use. */
function isGuess(name) {
  const used = Object.values(overview.arguments).flat();
  return ["score", "scores"].includes(name) && typeof overview.arguments[name] === "string"
    && overview.columns.some((column) => column.kind === "numbers" && !used.includes(column.name));
}

/** Enter the suggested columns, in the suggested analysis unless the open one takes them too. */
function takeSuggestion() {
  if (!suitsSuggestion()) switchTo(overview.analysis);
  const names = suggestedNames().filter((name) => !isGuess(name));
  const values = Object.fromEntries(names.map((name) => [name, overview.arguments[name]]));
  Object.assign(state.entries, entriesFor(chosen().fields, values));
}

/** What the columns suggest, unless it is the usual analysis, which its fields suggest anyway. */
function advice() {
  if (!suggested() || suggested() === usual || state.file.isExample) return [];
  const { title, purpose, fields } = suggested();
  if (chosen() === suggested()) return state.result ? [] : [[`The columns suggest "${title}". Check the entries and complete them, or pick another analysis.`]];
  if (state.result && !design().length && chosen() !== usual) return [];
  const take = () => edit(takeSuggestion);
  if (!suitsSuggestion()) return [[`The columns suggest "${title}": ${purpose}`, "Use that analysis", take]];
  if (design().some((name) => name in toSend(applying()))) return [];
  const { label } = fields.find(({ name }) => name === design()[0]);
  return [[`The columns suggest an entry under "${label}".`, "Fill it in", take]];
}

/** Say why what is on show may not be that of the entries and of the files on disk. */
function showNotices(current) {
  const notices = filesInUse().filter((file) => file.changed || isUnwatched(file)).map((file) => [
    file.changed
      ? `${file.name} has been saved again or moved since it was read.`
      : `This is ${file.name} as read on ${readAt(file)}. Since the reload, the page cannot tell whether it has been saved again.`,
    "Open it again",
    () => reopen(file),
  ]);
  if (running.busy && underWay !== request()) {
    notices.push(["The run goes on with the earlier entries.", "End it and analyse these", run]);
  } else if (!running.busy && !current && panel.children.length) {
    notices.push(["This result is of other entries. Press Analyse to bring it up to date.", "Go back to its entries", restoreChoices]);
  }
  const texts = [filesInUse().map(({ read }) => read), [...notices, ...advice()].map(([text]) => text)];
  if (same(texts, drawn.notices)) return;
  drawn.notices = texts;
  const line = (tone) => ([text, action, act]) => make("p", { class: tone }, `${text} `, action ? button(action, act) : "");
  $("notices").replaceChildren(...notices.map(line("warnings")), ...advice().map(line("notes")));
}

/** Change the state. Complaints about the earlier entries end; a run on them goes on. */
function edit(change) {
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
    // A table that needs a reading option is refused once that can be given.
    const { sheet, sheets } = await look(job, other, {}).catch((error) => {
      if (!chosen().reading.includes(error.field)) throw error;
      return UNREAD;
    });
    other.sheets = sheets;
    const earlier = state.entries[keyOf(field)];
    release(earlier?.other);
    // A corrected copy keeps its sheet.
    const [isOwn, kept] = JSON.parse(earlier?.chosen || "[]");
    const value = JSON.stringify([false, sheets.length < 2 ? "" : !isOwn && sheets.includes(kept) ? kept : sheet]);
    edit(() => (state.entries[keyOf(field)] = { other, chosen: value }));
  };
  attempt(form, () => opening.start("Reading the file", take));
}

function present(answer) {
  const { fields } = analyses.find(({ name }) => name === state.result.choices.analysis);
  const cutoff = fields.find(({ kind }) => kind === "cutoff");
  const adopt = (value) => {
    const given = cutoff.each ? { [applying().get(cutoff.of)?.rows[0].value ?? "Score"]: value } : value;
    edit(() => Object.assign(state.entries, entriesFor(fields, { [cutoff.name]: given, exploratory: true })));
    panel.dataset.tab = "Results";
    run();
  };
  const source = { origin: state.result.origin, unsaved: state.file.unsaved && state.file };
  showResult(panel, answer, { adopt: cutoff && adopt, source });
  $("preview").open = false;
}

async function run() {
  const named = ({ source, sheet }) => source.name + (sheet ? `, sheet ${sheet}` : "") + `, read ${readAt(source)}`;
  const analyse = async (job) => {
    await checkFiles();
    const changed = filesInUse().find((file) => file.changed);
    if (changed) throw new Refusal(`${changed.name} has changed. Open it again first: your choices are kept.`);
    if (!(await read())) return job.end();
    // A suggested column that has been run is a choice, and no later suggestion replaces it.
    for (const { field, rows } of applying().values()) {
      if (field.suggested && field.kind !== "sheet" && rows[0].value.length) state.entries[keyOf(field)] = rows[0].value;
    }
    const [shown, choices] = [applying(), { analysis: chosen().name, entries: { ...state.entries } }];
    const origin = [{ source: state.file, sheet: overview.sheet }, ...tables(shown)].map(named).join("; with ");
    const result = { request: (underWay = request()), choices, origin };
    render();
    const ask = () => job.post(`/api/run/${choices.analysis}`, { ...toSend(shown), file: state.file.token });
    const answer = await about(job, filesInUse(), ask);
    release(state.result);
    // Another analysis has other parts, and its answer is on the first.
    if (state.result?.choices.analysis !== choices.analysis) delete panel.dataset.tab;
    state.result = { token: answer.token, ...result };
    present(answer);
  };
  underWay = request();
  if (await attempt(form, () => running.start("Analysing", analyse))) reveal(panel);
}

async function checkFiles() {
  if (state.file) await Promise.all(filesInUse().map(check));
  render();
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

/** Open the file that `fetch(job)` gives, for an `analysis`. With `ready`, its arguments, run it. */
export async function open(fetch, { analysis, ready, unsaved } = {}) {
  running.stop();
  reading.stop();
  showStart(true);
  const take = async (job) => {
    const file = await upload(job, await fetch(job), unsaved);
    const { found, entries } = await firstLook(job, file, ready ? [] : state.used);
    running.stop();
    reading.stop();
    [state.file, state.result].forEach(release);
    Object.assign(state, { file, result: undefined, entries });
    overview = found;
    // A corrected copy keeps its choices. For any other file they start from its columns.
    const isNew = ready || isEmpty(entries);
    switchTo(analysis ?? (ready ? usual.name : isNew ? (found.analysis ?? usual.name) : state.analysis));
    if (ready) state.entries = entriesFor(chosen().fields, ready);
    else if (isNew && chosen() !== usual && suitsSuggestion()) takeSuggestion();
    file.isExample = Boolean(ready);
  };
  if (!(await attempt($("start"), () => opening.start("Reading the file", take)))) return;
  panel.replaceChildren();
  delete panel.dataset.tab;
  $("preview").open = true;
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
$("kind").addEventListener("input", ({ target }) => edit(() => switchTo(target.value)));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!running.busy || underWay !== request()) run();
});
// Not on every key: a file is read again once its option has been entered.
form.addEventListener("change", ({ target }) => {
  if (chosen().reading.includes(target.closest(".field")?.dataset.name)) attempt(form, read);
});
$("reading").addEventListener("click", () => {
  const boxes = all(form, ":is(details, .in-sight) .field").filter(({ dataset }) => chosen().reading.includes(dataset.name));
  [boxes.at(-1), boxes[0]].forEach(visit);
});
$("change").addEventListener("click", () => showStart(true));
$("back").addEventListener("click", () => {
  opening.stop();
  showStart(false);
});
addEventListener("focus", checkFiles);
if (state.file) resume();
