// The lesson: the cutoff slider on an example.

import { $, setup } from "./basics.js";
import { upload } from "./files.js";
import { attempt } from "./form.js";
import { Purpose, release } from "./requests.js";
import { parse } from "./result.js";

const teaching = new Purpose();

async function fill(job) {
  const file = await upload(job, await job.file("/examples/mice.csv"));
  const answer = await job.post(`/api/run/${setup.usual}`, { file: file.token, ...setup.examples.find((each) => each.file === "mice").ready });
  const { curves } = await job.get(`/results/${answer.token}/report.json`);
  [file, answer].forEach(release);
  $("lesson-auc").textContent = ` Here it is ${curves[0].auc.value.toFixed(3)}.`;
  $("lesson").replaceChildren(parse(answer.html).querySelector(".explorer"));
  rocwiseExplorer.mount($("lesson").firstElementChild);
}

export function teach() {
  if ($("lesson").children.length || teaching.busy) return;
  attempt($("explore-view"), () => teaching.start("Opening the example", fill));
}
