// One event: who did it, through which processes, and which rule decided.
import { get } from "./api.js";
import { attempt, badge, button, facts, h, link, number, utc } from "./view.js";

/**
 * @typedef {import("./api.js").EventRow} EventRow
 * @typedef {{pid?: number, name?: string, file?: {path?: string}, parent_process?: Process}} Process
 * @typedef {{actor?: {process?: Process}, process?: {cmd_line?: string},
 *   unmapped?: {rule?: import("./api.js").Rule, mode?: string, head?: string,
 *     log?: {sequence: number, hash: string}}}} LogRecord
 */

/** @type {Record<string, string>} */
const TONES = { refused: "info", recorded: "warn", alert: "bad" };

/** @param {EventRow} event */
export const kindBadges = (event) =>
  h("span", "badges", badge(event.kind, TONES[event.kind]), event.credential === 1 && badge("credential", "bad"));

/** A record's members can be of any type. @param {unknown} value */
export const shown = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value ?? ""));

/** @param {unknown} value */
const whole = (value) => shown(value) && h("code", "", shown(value));

/** @param {import("./api.js").Rule} rule */
export const origin = (rule) => shown(rule.source) + (rule.line ? `:${shown(rule.line)}` : "");

/** @param {Process | undefined} process */
function ancestry(process) {
  const steps = [];
  for (; process; process = process.parent_process)
    steps.unshift(
      h(
        "li",
        "",
        whole(process.name ?? "unknown"),
        h("span", "quiet", `pid ${shown(process.pid)}`),
        h("span", "quiet", whole(process.file?.path)),
      ),
    );
  return steps.length > 0 && h("section", "", h("h3", "", "Process ancestry"), h("ol", "ancestry", ...steps));
}

/** @param {EventRow & {line: string}} event */
function describe(event) {
  /** @type {LogRecord} */
  const record = JSON.parse(event.line);
  const { rule, mode, head, log } = record.unmapped ?? {};
  const { host, sandbox, username } = event;
  return h(
    "div",
    "detail",
    h("p", "subject", kindBadges(event), h("b", "", event.operation), whole(event.target)),
    facts([
      ["Time (UTC)", utc(event.time)],
      ["Count", event.count > 1 && number(event.count)],
      ["Host", link("/hosts", { q: host }, host)],
      ["User", username && link("/events", { user: username }, username)],
      ["Sandbox", sandbox && link("/sandbox", { host, id: sandbox }, sandbox)],
      ["Mode", shown(mode)],
      ["Command", whole(record.process?.cmd_line)],
      ["Head before", whole(head)],
    ]),
    rule &&
      h(
        "section",
        "",
        h("h3", "", "Deciding rule"),
        facts([
          ["Rule", whole(rule.text)],
          ["Setting", whole(rule.key)],
          ["Source", whole(origin(rule))],
          ["Hint", shown(rule.hint)],
        ]),
      ),
    ancestry(record.actor?.process),
    h(
      "details",
      "",
      h("summary", "", log ? `Record ${shown(log.sequence)} of the host's log` : "Record"),
      h("pre", "", JSON.stringify(record, null, 2)),
    ),
  );
}

/** Opens the panel, and names the event in the URL meanwhile. @param {string} id @param {AbortSignal} left */
export function openDetail(id, left) {
  const address = new URL(location.href);
  const body = h("div", "", h("p", "quiet", "Loading…"));
  /** @type {HTMLDialogElement} */
  const panel = h(
    "dialog",
    { ariaLabel: "Event" },
    h(
      "div",
      "heading",
      h("h2", "", "Event"),
      button("Close", () => panel.close()),
    ),
    body,
  );
  address.searchParams.set("event", id);
  history.replaceState(null, "", address);
  panel.onclose = () => {
    address.searchParams.delete("event");
    history.replaceState(null, "", address);
    panel.remove();
  };
  left.addEventListener("abort", () => panel.remove());
  document.body.append(panel);
  panel.showModal();
  attempt(body, async () => body.replaceChildren(describe((await get("event", { id })).event)));
}

/** Makes a click on `item` open the event, and returns its keyboard stop.
 * @param {HTMLElement} item @param {EventRow} event @param {string} label @param {AbortSignal} left */
export function opener(item, event, label, left) {
  item.onclick = ({ target }) => {
    if (!(target instanceof Element && target.closest("a"))) openDetail(String(event.id), left);
  };
  return h("button", { type: "button", className: "stop" }, label);
}
