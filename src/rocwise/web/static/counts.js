// A grid to type a table of counts into, with the ratings down or across.

import { $, make } from "./basics.js";
import { attempt } from "./form.js";
import { Refusal } from "./requests.js";

const HEADINGS = ["Rating", "Positives", "Negatives"];
const MOST_RATINGS = 200;
const form = $("counts");
const blank = (at) => [String(at + 1), "", ""];
// One line for each rating, whichever way they are shown.
const lines = JSON.parse(sessionStorage.getItem("counts")) ?? [0, 1, 2, 3, 4].map(blank);
const isAcross = () => form.elements.way.value === "across";

function put(line, place, text) {
  while (lines.length <= line) lines.push(blank(lines.length));
  lines[line][place] = text;
  sessionStorage.setItem("counts", JSON.stringify(lines));
}

const isCount = (text) => /^\d*$/.test(text.trim());
const isWord = (text) => /\p{L}/u.test(text);

/** Split a row at its tabs, or else at its spaces. The words of a rating then stay together. */
function cellsOf(row) {
  if (row.includes("\t")) return row.split("\t");
  const parts = row.trim().split(/\s+/);
  const first = parts.findLastIndex(isWord) + 1;
  return first && first < parts.length ? [parts.slice(0, first).join(" "), ...parts.slice(first)] : parts;
}

/** Return pasted text as a line for each rating, without the headings of the counts. */
function linesOf(text, place) {
  const rows = text.replace(/^\s*\n/, "").trimEnd().split(/\r?\n/).map(cellsOf);
  const found = isAcross() ? rows[0].map((_, at) => rows.map((row) => row[at] ?? "")) : rows;
  if (isAcross() && rows.some((row) => row.length > found.length)) throw new Refusal("Those rows differ in length.");
  const headings = found[0].slice(place ? 0 : 1);
  if (found.length < 2 || !headings.length || !headings.every(isWord)) return { found };
  return { found: found.slice(1), headings };
}

/** Spread cells over the grid, from the one that they were pasted into. */
function spread(text, line, place) {
  const { found, headings } = linesOf(text, place);
  const cells = found.flatMap((entries, down) => entries.map((entry, right) => [line + down, place + right, entry]));
  if (cells.some(([at, part]) => at >= MOST_RATINGS || part >= HEADINGS.length)) {
    throw new Refusal("Those cells do not fit from here. Check whether their ratings run down or across.");
  }
  for (const each of cells) put(...each);
  // Which class is which is never guessed from a heading.
  $("pasted").textContent = headings
    ? `The headings (${headings.join(" ")}) were left out. Check that each class has its own counts, or swap them.`
    : "";
  draw();
}

function cell(line, place) {
  const input = make("input", { type: "text", value: lines[line][place], "aria-label": `${HEADINGS[place]} ${line + 1}` });
  if (place) input.inputMode = "numeric";
  input.addEventListener("input", () => put(line, place, input.value));
  input.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain");
    if (!/[\t\n]/.test(text.trim()) && !/\d\s+\d/.test(text)) return;
    event.preventDefault();
    attempt(form, () => spread(text, line, place));
  });
  return make("td", {}, input);
}

function draw() {
  const heading = (text) => make("th", { scope: isAcross() ? "row" : "col" }, text);
  const rows = isAcross()
    ? HEADINGS.map((text, place) => [heading(text), ...lines.map((_, line) => cell(line, place))])
    : [HEADINGS.map(heading), ...lines.map((_, line) => HEADINGS.map((_, place) => cell(line, place)))];
  form.querySelector("table").replaceChildren(...rows.map((cells) => make("tr", {}, ...cells)));
}

/** The grid as a file's text, and the arguments that analyse it. A blank count is 0. */
export function typedCounts() {
  lines.forEach((texts, line) => texts.forEach((text, place) => {
    if (!place || isCount(text)) return;
    const name = `${HEADINGS[place]} ${line + 1}`;
    form.querySelector(`[aria-label="${name}"]`).setAttribute("aria-invalid", "true");
    throw new Refusal(`${HEADINGS[place]} of rating ${texts[0]}: "${text}" is no count. Write a whole number in digits alone.`);
  }));
  const filled = lines.map((line) => line.map((text) => text.trim())).filter(([, ...counts]) => counts.some(Boolean));
  if (!filled.length) throw new Refusal("Enter how many positives and negatives had each rating.");
  const ratings = filled.map(([rating]) => rating);
  if (ratings.includes("") || new Set(ratings).size < ratings.length) {
    throw new Refusal("Give each line of counts a rating of its own.");
  }
  const lacking = [1, 2].find((place) => !filled.some((line) => Number(line[place])));
  if (lacking) throw new Refusal(`There are no ${HEADINGS[lacking].toLowerCase()}. A ROC curve needs both classes.`);
  const quoted = (text) => (/["\t]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text || "0");
  const [score, positive_counts, negative_counts] = HEADINGS;
  return {
    text: [HEADINGS, ...filled].map((line) => `${line.map(quoted).join("\t")}\n`).join(""),
    ready: { scores: [score], positive_counts, negative_counts, score_order: { [score]: ratings } },
  };
}

form.querySelector("fieldset").addEventListener("input", draw);
$("swap").addEventListener("click", () => {
  lines.forEach(([, one, other], line) => [other, one].forEach((text, at) => put(line, at + 1, text)));
  draw();
});
$("add-rating").addEventListener("click", () => {
  put(lines.length, 1, "");
  draw();
});
draw();
