// What the server found in a file.

import { count, make } from "./basics.js";

const MOST_COLUMNS = 60;
const brief = (end) => (typeof end === "number" ? Number(end.toPrecision(7)) : end);

export function describe({ n_rows, columns, complete }) {
  return `${complete ? "" : "Over "}${count(n_rows)} rows, ${count(columns.length)} columns`;
}

export function preview({ columns, preview: rows, reader_notes }) {
  const shown = columns.slice(0, MOST_COLUMNS);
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
  const remarks = [...reader_notes, ...shown.map((column) => column.problem).filter(Boolean)];
  return [
    make("div", { class: "scroll", tabindex: 0 }, table),
    make("small", {}, `The first ${part}${rows.length} rows. Rows that lack the outcome or a score are left out and counted.`),
    ...remarks.map((text) => make("p", { class: "notes" }, text)),
  ];
}
