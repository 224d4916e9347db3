// Requests to the local server, with a progress bar while they take long.

const bar = document.getElementById("progress");
const running = new Set();

/** A message for the user. `field` names the control that it belongs next to. */
export class Refusal extends Error {
  constructor(message, field, status) {
    super(message);
    Object.assign(this, { field, status });
  }
}

function showProgress() {
  const [job] = running;
  const seconds = job ? (performance.now() - job.start) / 1000 : 0;
  bar.hidden = seconds < 0.25;
  if (bar.hidden) return;
  bar.lastElementChild.textContent = job.label + (seconds < 2 ? "…" : `… ${Math.floor(seconds)} s`);
}

async function request(label, address, options, read) {
  const job = { label, start: performance.now() };
  const timer = setInterval(showProgress, 250);
  running.add(job);
  try {
    const response = await fetch(address, options).catch(() => {
      throw new Refusal("rocwise does not answer. Start it again with: rocwise serve");
    });
    if (response.ok) return await read(response);
    const { error, field } = await response.json().catch(() => ({ error: response.statusText }));
    throw new Refusal(error, field, response.status);
  } finally {
    clearInterval(timer);
    running.delete(job);
    showProgress();
  }
}

export function post(label, address, content = {}) {
  const body = content instanceof Blob ? content : JSON.stringify(content);
  return request(label, address, { method: "POST", body }, (response) => response.json());
}

export async function upload(file) {
  const largest = Number(document.body.dataset.largest);
  if (file.size > largest) {
    throw new Refusal(
      `${file.name} is larger than the page's limit of ${largest / 1e6} MB. ` +
        "The command rocwise analyze reads files of any size.",
    );
  }
  return post("Reading the file", `/api/files?name=${encodeURIComponent(file.name)}`, file);
}

export function download(address) {
  return request("Writing the file", address, {}, async (response) => {
    const link = document.createElement("a");
    link.download = response.headers.get("Content-Disposition").split('"')[1];
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  });
}
