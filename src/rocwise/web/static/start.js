// The ways to bring data: a file, pasted cells, typed counts or an example.

import { open } from "./analyse.js";
import { $, all, setup } from "./basics.js";
import { typedCounts } from "./counts.js";
import { pickFile } from "./files.js";
import { attempt } from "./form.js";

function openFile(file, options) {
  location.hash = "analyse";
  return open(() => file, options);
}

$("file").addEventListener("change", ({ target }) => {
  if (target.files.length) openFile(target.files[0]);
  target.value = ""; // So that the same file, once corrected, can be chosen again.
});
for (const name of ["dragover", "dragleave", "drop"]) {
  addEventListener(name, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") openFile(event.dataTransfer.files[0]);
  });
}

// A pasted table takes the place of the cells that are there; a pasted value is only an edit.
const cells = $("cells");
const useCells = () => openFile(new File([cells.value], "pasted.tsv"), { unsaved: true });
const offerCells = () => ($("use-cells").hidden = !cells.value.trim());
cells.addEventListener("input", offerCells);
cells.addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text/plain");
  if (!text.trim().includes("\n")) return;
  event.preventDefault();
  cells.value = text;
  offerCells();
  useCells();
});
$("use-cells").addEventListener("click", useCells);

$("counts").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt($("counts"), () => {
    const { text, ready } = typedCounts();
    openFile(new File([text], "counts.tsv"), { ready, unsaved: true });
  });
});

for (const button of all(document, "[data-example]")) {
  const { file, analysis, ready } = setup.examples[button.dataset.example];
  const fetch = (job) => job.file(`/examples/${file}.csv`);
  button.addEventListener("click", () => open(fetch, { analysis, ready, unsaved: true }));
}
for (const button of all(document, "[data-analysis]")) {
  button.addEventListener("click", () => pickFile((file) => openFile(file, { analysis: button.dataset.analysis })));
}
