// The calculators. A calculator's state is its address, which follows every key.

import { $, all, make, setup } from "./basics.js";
import { keyOf, resolve, toSend } from "./entries.js";
import { attempt, build, clearErrors } from "./form.js";
import { Purpose, Refusal, release } from "./requests.js";
import { markResult, reveal, showResult } from "./result.js";

export const calculators = new Map(setup.forms.filter(({ address }) => address).map((each) => [each.address, each]));
const form = $("calculator");
const panel = $("calculators-view").querySelector(".result");
const calculating = new Purpose(render);

// The query that each calculator was left with.
const queries = JSON.parse(sessionStorage.getItem("calculators")) ?? {};
let open; // The calculator on show, its `entries`, and the function that draws them.
let result; // Its token, and the `address` that it answers.

const addressOf = (name) => (name in queries ? `#${name}?${queries[name]}` : `#${name}`);
const applying = () => resolve(open.fields, open.entries);

function render() {
  const address = addressOf(open.name);
  open.draw(applying());
  for (const link of all(document, "[data-tool]")) {
    link.href = addressOf(link.dataset.tool);
    link.setAttribute("aria-current", link.dataset.tool === open.name);
  }
  document.querySelector("[data-view=calculators]").href = address;
  markResult(panel, { current: result?.address === address, busy: calculating.busy });
}

function remember(query) {
  queries[open.name] = query;
  sessionStorage.setItem("calculators", JSON.stringify(queries));
  history.replaceState(null, "", addressOf(open.name));
}

const entered = () => String(new URLSearchParams(toSend(applying())));

function enter(field, value) {
  calculating.stop();
  open.entries[keyOf(field)] = value;
  remember(entered());
  clearErrors(form);
  render();
}

/** The address goes to the server as it is, so that a name or value that no field has is refused. */
function calculate() {
  const { name } = open;
  const work = async (job) => {
    const given = new URLSearchParams(queries[name]);
    const twice = [...given.keys()].find((key) => given.getAll(key).length > 1);
    if (twice) throw new Refusal(`The address gives ${twice} more than once. Keep one.`, twice);
    const answer = await job.post(`/api/run/${calculators.get(name).name}`, Object.fromEntries(given));
    release(result);
    result = { token: answer.token, address: addressOf(name) };
    delete panel.dataset.tab; // The answer is on the first.
    showResult(panel, answer);
  };
  return attempt(form, () => calculating.start("Calculating", work));
}

/** Open a calculator with the entries of `query`, or else those that it was left with. */
export function openCalculator(name, query = queries[name]) {
  const { title, purpose, fields } = calculators.get(name);
  const given = new URLSearchParams(query);
  // An address leaves out the fields that were empty.
  const entries = query === undefined ? {} : Object.fromEntries(fields.map((field) => [keyOf(field), given.get(field.name) ?? ""]));
  open = { name, fields, entries, draw: build(form, fields, { enter }) };
  form.ariaLabel = title;
  $("question").textContent = purpose;
  panel.replaceChildren();
  remember(query ?? entered());
  $("tools").querySelector(`[data-tool="${name}"]`).scrollIntoView({ block: "nearest", inline: "center" });
  calculate();
}

export const leaveCalculator = () => calculating.stop();

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (calculating.busy) return;
  remember(entered());
  if (await calculate()) reveal(panel);
});
$("tools").append(...[...calculators].map(([name, { title }]) => make("a", { href: addressOf(name), "data-tool": name }, title)));
document.querySelector("[data-view=calculators]").href = $("tools").firstElementChild.href;
