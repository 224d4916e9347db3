// What every part of the page uses.

export const { make } = rocwiseExplorer;
export const $ = (id) => document.getElementById(id);
export const all = (root, selector) => [...root.querySelectorAll(selector)];
export const count = (number) => number.toLocaleString("en");
export const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const button = (text, onclick, attributes = {}) =>
  Object.assign(make("button", { type: "button", ...attributes }, text), { onclick });

/** The forms, the examples' arguments and the size limit, as the server declares them. */
export const setup = JSON.parse($("setup").textContent);
