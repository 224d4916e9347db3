// What a form shows and sends: a function of its fields, all that was ever entered, and the file.
// Entries that do not apply for now are left alone, so they are back when they apply again.

import { count } from "./basics.js";

const MOST_CATEGORIES = 50;
const MOST_NAMED = 12;
// Under `when`: any entry that is not empty.
const ANY = "\t*";
// The label that the library gives to blank cells.
const BLANK = "(blank)";
const LISTS = ["choices", "columns", "labels", "order"];
// Of these kinds, one value can serve for all scores.
const SHARED = ["choice", "cutoff"];

export const isList = (field) => LISTS.includes(field.kind);
export const hasRows = (field) => field.each || ["classes", "names"].includes(field.kind);
export const isNeeded = (field) => field.required || Boolean(field.needed_by);
export const isEmpty = (value) => Object.keys(value).length === 0;
export const isSet = (field, value) => !isEmpty(value) && value !== field.default;
/** Forms share an entry if their fields have one name, one label and one shape. */
export const keyOf = (field) => [field.name, field.label, field.kind, field.each].join();

const choice = (value, text = value, aside = "") => ({ value, text, aside });
const labelsOf = (column) => Object.entries(column?.labels ?? {}).map(([text, n]) => choice(text, text, count(n)));
const isWorded = ({ kind }) => ["labels", "unclear"].includes(kind);

/** A column's labels and the field's own: the blank one needs blank cells, the others stand alone. */
function withMoreLabels(field, column) {
  const labels = labelsOf(column);
  const more = Object.entries(field.more_labels).flatMap(([value, text]) => {
    if (value === BLANK) return column?.n_missing ? choice(value, text, count(column.n_missing)) : [];
    const isTaken = labels.some((each) => each.value.toLowerCase() === value);
    return isTaken ? [] : { ...choice(value, text), alone: true };
  });
  const isOfUse = labels.length >= field.fewest || (labels.length && more.length);
  return isOfUse ? [...labels, ...more] : [];
}

/** The values to pick from; none for a field that is typed. `column` is the one that it is about. */
function offered(field, column, { overview, taken, about, categorical, isReplaced }) {
  switch (field.kind) {
    case "sheet":
      return overview.sheets.length > 1 ? overview.sheets.map((name) => choice(name)) : [];
    case "column":
    case "columns":
    case "classes":
      return (field.kind === "columns" && field.of ? about : overview.columns)
        .filter(({ name, kind }) => kind !== "empty" && !(isNeeded(field) && taken.includes(name)))
        .map(({ name, kind }) => choice(name, name, kind));
    case "label":
      // Where the file has no such column, as a wide sheet has none of readers, the label is typed.
      if (isReplaced) return undefined;
    // Falls through.
    case "labels":
      // A category of a predictor is of use only where the predictor has categories.
      if (field.each && column.kind === "numbers" && !categorical.includes(column.name)) return [];
      return withMoreLabels(field, column);
    case "order":
      return isWorded(column) && column.n_distinct <= MOST_CATEGORIES ? labelsOf(column) : [];
    default:
      return isEmpty(field.choices) ? undefined : Object.entries(field.choices).map((pair) => choice(...pair));
  }
}

/** The part of an entry that is on offer. Where nothing of it is, the fallback stands in. */
function valueOf(field, entry, options, fallback) {
  if (!options) return entry ?? fallback;
  const known = [...options.map(({ value }) => value), ...Object.keys(field.switches)];
  const kept = (value) => [value ?? []].flat().filter((each) => known.includes(each));
  const cleared = entry !== undefined && isEmpty(entry);
  const values = cleared || kept(entry).length ? kept(entry) : kept(fallback);
  return isList(field) ? values : (values[0] ?? field.default);
}

/** A second table is a sheet of the open workbook, or of a file that was chosen for the purpose. */
function tableRow({ other, chosen } = {}, { file, overview }) {
  const table = (source, sheet, text) => ({ ...choice(JSON.stringify([source === file, sheet]), text), source, sheet });
  const own = overview.sheets.filter((sheet) => sheet !== overview.sheet).map((sheet) => table(file, sheet, `Sheet ${sheet}`));
  const others = other?.sheets.length > 1
    ? other.sheets.map((sheet) => table(other, sheet, `${other.name}, sheet ${sheet}`))
    : other ? [table(other, "", other.name)] : [];
  const options = [...own, ...others];
  return { options, value: options.some(({ value }) => value === chosen) ? chosen : "" };
}

// Only a lone candidate is entered as the score: a guess among several would be analysed unasked.
function suggestion(field, options, overview) {
  const unsure = field.suggested === "score" && options?.filter(({ aside }) => aside === "numbers").length > 1;
  return (field.suggested && !unsure && overview[field.suggested]) || field.start;
}

/** The columns in use, and as `column:label` the few labels of the outcome and of subgroups. */
function nameable({ shown, overview }) {
  const picked = (...names) => names.flatMap((name) => shown.get(name)?.rows.flatMap(({ value }) => value) ?? []);
  const labels = (name) => {
    const all = Object.keys(overview.columns.find((column) => column.name === name)?.labels ?? {});
    const most = picked("truth").includes(name) ? 2 : picked("by").includes(name) ? MOST_NAMED : 0;
    return all.length <= most ? all.map((label) => `${name}:${label}`) : [];
  };
  return [...new Set(columnsUsed(shown))].flatMap((name) => [name, ...labels(name)]);
}

function rowsOf(field, entry, context) {
  const row = (item, column, given, fallback = field.start) => {
    const options = offered(field, column, context);
    return { item, options, value: valueOf(field, given, options, fallback) };
  };
  const [column] = context.about;
  const given = (item) => (Object.hasOwn(entry ?? {}, item) ? entry[item] : undefined);
  if (field.kind === "table") return [tableRow(entry, context)];
  if (field.kind === "classes") {
    const options = offered(field, column, context);
    const paired = new Map(Object.entries(column?.classes ?? {}));
    return labelsOf(column).map(({ value: item }) =>
      ({ item, options, value: valueOf(field, given(item), options, paired.get(item) ?? item) }));
  }
  if (field.kind === "names") return nameable(context).map((item) => row(item, column, given(item)));
  if (field.each) {
    const fits = (each) => field.kind !== "numbers" || (each.kind === "numbers" && !context.categorical.includes(each.name));
    return context.about.filter(fits).map((each) => row(each.name, each, given(each.name)));
  }
  if (field.of && field.kind === "order" && !column) return [];
  return [row(undefined, column, entry, suggestion(field, offered(field, column, context), context.overview))];
}

/** The fields that apply, by name, each with its rows of { item, options, value }. */
export function resolve(fields, entries, file, overview) {
  const shown = new Map();
  const closed = new Set();
  const taken = [];
  const values = (name) => shown.get(name)?.rows.flatMap(({ value }) => value) ?? [];
  for (const field of fields) {
    const [first = "", ...others] = values(field.when?.[0]);
    const opens = (value) => field.when[1].includes(value) || (value && field.when[1].includes(ANY));
    if (field.when && (closed.has(field.when[0]) || ![first, ...others].some(opens))) {
      closed.add(field.name);
      continue;
    }
    if (field.unless && values(field.unless[0]).includes(field.unless[1])) continue;
    // A table with a column for each class has one score, and no column of it.
    const about = field.each && !shown.has(field.of) && SHARED.includes(field.kind)
      ? [{ name: "Score" }]
      : values(field.of).flatMap((name) => overview.columns.filter((column) => column.name === name));
    // The columns that a further list picks out of the same ones.
    const categorical = [...shown.values()]
      .filter((each) => each.field.kind === "columns" && each.field.of === field.of)
      .flatMap((each) => values(each.field.name));
    const isReplaced = !field.each && (!shown.has(field.of) || Object.hasOwn(shown.get(field.of).field.switches, values(field.of)[0]));
    const rows = rowsOf(field, entries[keyOf(field)], { file, overview, taken, about, categorical, shown, isReplaced })
      .filter(({ options }) => field.kind === "table" || options?.length !== 0);
    if (!rows.length) continue;
    shown.set(field.name, { field, rows });
    if (isNeeded(field) && field.kind === "column") taken.push(rows[0].value);
  }
  return shown;
}

const tableOf = ({ options, value }) => options.find((each) => each.value === value);

function sent({ field, rows }, by) {
  const [first] = rows;
  if (field.kind === "table") return first.value && { file: tableOf(first).source[by], sheet: tableOf(first).sheet };
  const agreed = field.kind === "cutoff" ? rows.length === 1 : field.kind === "choice" && rows.every(({ value }) => value === first.value);
  if (agreed || !hasRows(field)) return first.options && !isSet(field, first.value) ? "" : first.value;
  const given = rows.filter(({ value }) => isSet(field, value));
  return Object.fromEntries(given.map(({ item, value }) => [item, value]));
}

/** What the server is sent for the fields that apply and are not empty. Files go `by` their token. */
export function toSend(shown, by = "token") {
  const pairs = [...shown].map(([name, each]) => [name, sent(each, by)]);
  return Object.fromEntries(pairs.filter(([, value]) => !isEmpty(value)));
}

const ofKinds = (shown, ...kinds) => [...shown.values()].filter(({ field }) => kinds.includes(field.kind));

/** The second tables that are in use, each with its `source` and `sheet`. */
export const tables = (shown) => ofKinds(shown, "table").flatMap(({ rows }) => tableOf(rows[0]) ?? []);

/** The names of the columns that are in use. */
export const columnsUsed = (shown) =>
  ofKinds(shown, "column", "columns", "classes").flatMap(({ field, rows }) =>
    rows.flatMap(({ value }) => value).filter((name) => name && !Object.hasOwn(field.switches, name)));

/** The entries that give these values, which are by the name of their field, and show them. */
export function entriesFor(fields, values) {
  const entries = {};
  for (const field of fields.filter(({ name }) => name in values)) {
    const value = values[field.name];
    const text = (part) => (part === true ? "yes" : isList(field) ? [part].flat().map(String) : [part].flat().join("; "));
    const isByItem = typeof value === "object" && !Array.isArray(value);
    entries[keyOf(field)] = isByItem ? Object.fromEntries(Object.entries(value).map(([item, part]) => [item, text(part)]))
      : field.kind === "classes" ? {} : text(value);
    if (field.when && !(field.when[0] in values)) {
      const governing = fields.find(({ name }) => name === field.when[0]);
      entries[keyOf(governing)] = isList(governing) ? field.when[1].slice(0, 1) : field.when[1][0];
    }
  }
  return entries;
}
