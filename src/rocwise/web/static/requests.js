// Requests to the local server. Each belongs to a purpose, which has at most one piece of work.

import { $ } from "./basics.js";

const bar = $("progress");
const [meter, caption, cancel] = bar.children;
const working = new Set();

/** A message for the user. `field` names the control that it belongs next to. */
export class Refusal extends Error {
  constructor(message, field, status) {
    super(message);
    Object.assign(this, { field, status });
  }
}

/** One piece of work. Ending it closes its request, upon which the server stops computing. */
class Job {
  #ending = new AbortController();
  id = crypto.randomUUID();
  progress = {};
  start = performance.now();
  signal = this.#ending.signal;

  constructor(label) {
    this.label = label;
  }

  end() {
    this.#ending.abort();
    working.delete(this);
    showProgress();
  }

  async #ask(address, options, read) {
    const silence = () => {
      throw new Refusal("rocwise does not answer. Start it again with: rocwise serve");
    };
    const url = new URL(address, location.href);
    url.searchParams.set("job", this.id);
    const response = await fetch(url, { ...options, signal: this.signal }).catch(silence);
    if (!response.ok) {
      const { error, field } = await response.json().catch(() => ({ error: response.statusText }));
      throw new Refusal(error, field, response.status);
    }
    const answer = await read(response).catch(silence);
    this.signal.throwIfAborted();
    return answer;
  }

  get = (address) => this.#ask(address, {}, (response) => response.json());

  post(address, content) {
    const body = content instanceof Blob ? content : JSON.stringify(content);
    return this.#ask(address, { method: "POST", body }, (response) => response.json());
  }

  file = (address) =>
    this.#ask(address, {}, async (response) => {
      const [, name] = response.headers.get("Content-Disposition").match(/(?:"|'')([^"]+)/);
      return new File([await response.blob()], decodeURIComponent(name));
    });
}

export class Purpose {
  #job;

  /** `changed` is called whenever work starts or stops. */
  constructor(changed = () => {}) {
    this.changed = changed;
  }

  get busy() {
    return working.has(this.#job);
  }

  stop() {
    this.#job?.end();
  }

  /** Run `work(job)` in place of any earlier work, and say whether it came to its end. */
  async start(label, work) {
    this.stop();
    const job = (this.#job = new Job(label));
    working.add(job);
    this.changed();
    try {
      await work(job);
      return !job.signal.aborted;
    } catch (error) {
      if (job.signal.aborted) return false;
      throw error;
    } finally {
      job.end();
      this.changed();
    }
  }
}

function tell(method, held) {
  if (held) fetch(`/api/held/${held.token}`, { method }).catch(() => {});
}

/** Let the server forget a file or a result, unless another tab has asked to `share` it. */
export const release = (held) => tell("DELETE", held);
export const share = (held) => tell("POST", held);

function showProgress() {
  const [job] = working;
  const seconds = job ? (performance.now() - job.start) / 1000 : 0;
  bar.hidden = seconds < 0.25;
  if (bar.hidden) return;
  const { stage, share } = job.progress;
  // Once a stage is over, nothing is known of what follows.
  if (share < 1) meter.value = share;
  else meter.removeAttribute("value");
  const done = share < 1 ? ` ${stage} ${Math.floor(100 * share)}%,` : "";
  caption.textContent = `${job.label}…${seconds < 2 ? "" : `${done} ${Math.floor(seconds)} s`}`;
}

async function followProgress() {
  const [job] = working;
  if (job && !bar.hidden) {
    job.progress = await job.get(`/api/progress/${job.id}`).catch(() => ({}));
  }
  showProgress();
  setTimeout(followProgress, 250);
}

const endAll = () => working.forEach((job) => job.end());
cancel.addEventListener("click", endAll);
addEventListener("pagehide", endAll);
followProgress();
