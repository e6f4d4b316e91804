// What the pages are made of. Text only ever becomes text nodes, so no host can inject markup.
import { LoginNeeded, url } from "./api.js";

/**
 * @typedef {Node | string | false | 0 | undefined} Child
 * @typedef {Record<string, string>} Params
 * @typedef {(params: Params, left: AbortSignal) => Promise<Child[]>} Page
 */

/** @param {Child[]} children */
export const present = (children) => children.flatMap((child) => (child ? [child] : []));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties class names, or any properties
 * @param {Child[]} children
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} one @param {string} [many] */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** @param {number} time */
export const utc = (time) => new Date(time).toISOString().slice(0, 19).replace("T", " ");

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 1) return "under 1 s";
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** @param {string} path @param {import("./api.js").Query} query @param {Child[]} children */
export const link = (path, query, ...children) => h("a", { href: url(path, query) }, ...children);

/** @param {string} label @param {() => unknown} onclick */
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);

/** @param {string} text @param {string} [tone] */
export const badge = (text, tone = "") => h("span", `badge ${tone}`, text);

/** One line of foreign text, whole in its tooltip. @param {string} text */
export const code = (text) => h("code", { className: "clip", title: text }, text);

/** @param {string} title @param {Child} subtitle @param {Child[]} tools */
export const heading = (title, subtitle, ...tools) =>
  h("div", "heading", h("div", "", h("h1", "", title), h("p", "quiet", subtitle)), h("div", "tools", ...tools));

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", "card", title && h("h2", "", title), ...children);

/** @param {string} title @param {Child[]} advice */
export const empty = (title, ...advice) => h("div", "empty", h("strong", "", title), h("p", "", ...advice));

/** @param {[string, Child][]} pairs Those without a value are left out. */
export const facts = (pairs) =>
  h("dl", "facts", ...pairs.map(([name, value]) => value && h("div", "", h("dt", "", name), h("dd", "", value))));

/** @param {string} className @param {string[]} titles @param {HTMLElement} body */
export const table = (className, titles, body) =>
  h(
    "div",
    "scroll",
    h(
      "table",
      className,
      h("thead", "", h("tr", "", ...titles.map((title) => h("th", { scope: "col" }, title)))),
      body,
    ),
  );

/** @param {Child[]} cells */
export const row = (...cells) => h("tr", "", ...cells.map((cell) => h("td", "", cell)));

/** Links, of which one is current. @param {string} name @param {string[][]} choices @param {Params} params */
export const tabs = (name, choices, params) =>
  h(
    "div",
    "tabs",
    ...choices.map(([value, label]) =>
      h(
        "a",
        {
          href: url(location.pathname, { ...params, [name]: value }),
          ariaCurrent: String(value === (params[name] ?? "")),
        },
        label,
      ),
    ),
  );

/** Filters that are in force, each a link that removes it. @param {string[]} names @param {Params} params */
export const chips = (names, params) =>
  names
    .filter((name) => params[name])
    .map((name) => {
      const value = params[name];
      const href = url(location.pathname, { ...params, [name]: "" });
      return h(
        "a",
        { className: "chip", href, ariaLabel: `Remove filter ${name}: ${value}` },
        h("span", "quiet", name),
        code(value),
        "×",
      );
    });

/** @param {string} address */
export function navigate(address) {
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** @param {unknown} error */
export const reason = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Runs something that the user asked for, and shows its failure in `status`.
 * @param {HTMLElement} status @param {() => Promise<unknown>} action
 */
export async function attempt(status, action) {
  try {
    await action();
  } catch (error) {
    if (error instanceof LoginNeeded) dispatchEvent(new PopStateEvent("popstate"));
    status.replaceChildren(h("span", { className: "bad", role: "alert" }, `Failed: ${reason(error)}.`));
  }
}

/** A button that runs `load` once at a time. @param {string} label @param {HTMLElement} status @param {() => Promise<unknown>} load */
export function loadButton(label, status, load) {
  const element = button(label, async () => {
    element.disabled = true;
    await attempt(status, load);
    element.disabled = false;
  });
  return element;
}

export const firstSteps = () =>
  empty(
    "No host has reported yet",
    "Run ",
    h("code", "", "paddock-hub add-host NAME"),
    " for a token. Then set ",
    h("code", "", "otlpEndpoint"),
    " and ",
    h("code", "", "otlpTokenFile"),
    " in that host's ",
    h("code", "", "/etc/paddock/paddock.json"),
    ".",
  );
