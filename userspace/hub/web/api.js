// The hub's answers, and the one way to ask for them.

/**
 * @typedef {Record<string, string | number | undefined>} Query
 * @typedef {{value: string, count: number, itemised: number}} Tally
 * @typedef {{since: number, until: number, span: number,
 *   series: {bucket: number, value: string, count: number}[],
 *   credentials: Tally[], rules: Tally[], targets: Tally[], users: Tally[], hosts: Tally[]}} Overview
 * @typedef {{id: number, time: number, host: string, sandbox: string, username: string,
 *   kind: string, credential: number, count: number, operation: string, program: string,
 *   rule: string, target: string, policy: string}} EventRow
 * @typedef {{events: EventRow[], partial: boolean,
 *   next?: {from_time: number, from_id: number}}} EventPage
 * @typedef {{host: string, id: string, username: string, command: string, folder: string,
 *   mode: string, policy: string, started: number, ended: number, violations: number,
 *   credentials: number, lost: number}} Sandbox
 * @typedef {{text?: string, key?: string, source?: string, line?: number, scope?: string,
 *   fate?: string, hint?: string}} Rule
 * @typedef {{name: string, state: string, seen: number, sequence: number, hash: string,
 *   fault: string, lost: number, version: string, managed: string, settings_error: string,
 *   sandboxes: number, drifted: number}} Host
 * @typedef {{
 *   session: {user: string},
 *   overview: Overview,
 *   events: EventPage,
 *   event: {event: EventRow & {line: string}},
 *   sandboxes: {sandboxes: Sandbox[], page_rows: number},
 *   sandbox: {sandbox: Sandbox},
 *   policy: {parts: {parts: number, rules: string}[]},
 *   hosts: {hosts: Host[]},
 * }} Answers
 */

// Cookies reach every port of a host. Storage does not, so half of the session is kept there.
const KEY = "paddock-key";

export class LoginNeeded extends Error {}

/** A URL with those members of the query that have a value. @param {string} path @param {Query} query */
export function url(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length ? `${path}?${search}` : path;
}

/** @param {string} address @param {object} [body] */
async function send(address, body) {
  const response = await fetch(address, {
    method: body ? "POST" : "GET",
    headers: { "Paddock-Key": localStorage.getItem(KEY) ?? "", "Content-Type": "application/json" },
    body: JSON.stringify(body),
  }).catch(() => {
    throw new Error("the hub does not answer");
  });
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({ message: `status ${response.status}` }));
  throw response.status === 401 ? new LoginNeeded(message) : new Error(message);
}

/**
 * @template {keyof Answers} Name
 * @param {Name} name @param {Query} [query] @returns {Promise<Answers[Name]>}
 */
export async function get(name, query) {
  return (await send(url(`/api/${name}`, query))).json();
}

/** @param {Query} query */
export async function exportEvents(query) {
  return (await send(url("/api/export", query))).blob();
}

/** @param {object} credentials */
export async function logIn(credentials) {
  localStorage.setItem(KEY, (await (await send("/api/login", credentials)).json()).key);
}

export async function logOut() {
  await send("/api/logout", {});
  localStorage.removeItem(KEY);
}
