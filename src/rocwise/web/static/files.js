// The files that the server holds for this page, each as { token, name, read }.

import { setup } from "./basics.js";
import { Refusal } from "./requests.js";

// What was chosen, and a copy of its bytes: a browser refuses to read a file that was saved again.
const originals = new WeakMap();

const send = (job, name, bytes) => job.post(`/api/files?name=${encodeURIComponent(name)}`, bytes);

/** A file that is `unsaved` is on no disk of the user's, and so cannot change. */
export async function upload(job, chosen, unsaved) {
  if (chosen.size > setup.largest) {
    throw new Refusal(
      `${chosen.name} is larger than the page's limit of ${setup.largest / 1e6} MB. ` +
        "The command rocwise analyze reads files of any size.",
    );
  }
  const content = await chosen.arrayBuffer().catch(() => {
    throw new Refusal(`${chosen.name} cannot be read. Choose a file, not a folder, once it is saved.`);
  });
  const bytes = new Blob([content]);
  const file = { ...(await send(job, chosen.name, bytes)), read: Date.now(), unsaved };
  originals.set(file, { chosen, bytes });
  return file;
}

/** Mark a file as `changed` if the one on disk is no longer the one that was read. */
export async function check(file) {
  await originals.get(file)?.chosen.slice(0, 1).arrayBuffer().catch(() => (file.changed = true));
}

/** A page that was reloaded has lost sight of the files on disk. */
export const isUnwatched = (file) => !file.unsaved && !originals.has(file);

export const readAt = ({ read }) => new Date(read).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** Ask about `files`. The server forgets old ones to bound its memory, and all when it restarts. */
export async function about(job, files, ask) {
  try {
    return await ask();
  } catch (error) {
    if (error.status !== 410) throw error;
  }
  for (const file of new Set(files)) {
    if (!originals.has(file)) {
      throw new Refusal(`rocwise no longer holds ${file.name}. Open it again: your choices are kept.`);
    }
    file.token = (await send(job, file.name, originals.get(file).bytes)).token;
  }
  return ask();
}

/** Ask for a file, and hand it to `use`. */
export function pickFile(use) {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.addEventListener("change", () => input.files.length && use(input.files[0]));
  input.click();
}

export function save(bytes, name) {
  const link = Object.assign(document.createElement("a"), { download: name });
  link.href = URL.createObjectURL(bytes);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
