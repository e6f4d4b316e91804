import { exportEvents, get, url } from "./api.js";
import { kindBadges, openDetail, opener } from "./detail.js";
import {
  attempt,
  card,
  chips,
  code,
  counted,
  empty,
  h,
  heading,
  link,
  loadButton,
  navigate,
  number,
  row,
  table,
  utc,
} from "./view.js";

/**
 * @typedef {import("./api.js").EventRow} EventRow
 * @typedef {import("./api.js").EventPage} EventPage
 * @typedef {import("./view.js").Params} Params
 */

const KINDS = [
  ["", "All kinds"],
  ["refused", "Refused"],
  ["recorded", "Recorded only"],
  ["alert", "Alerts"],
  ["notice", "Notices"],
];
const COLUMNS = ["Time (UTC)", "Kind", "Operation", "Target", "Count", "Rule", "Program", "User", "Host"];
const TAIL_MILLISECONDS = 2000;

/** @param {EventRow} event @param {Params} params @param {AbortSignal} left */
function eventRow(event, params, left) {
  /** @param {string} name @param {string} value @param {Node | string} label */
  const narrow = (name, value, label = value) => value && link("/events", { ...params, [name]: value }, label);
  const element = row(
    "",
    kindBadges(event),
    narrow("operation", event.operation),
    event.rule ? code(event.target) : h("span", { className: "clip", title: event.target }, event.target),
    event.count > 1 && `×${number(event.count)}`,
    narrow("rule", event.rule, code(event.rule)),
    code(event.program),
    narrow("user", event.username),
    narrow("host", event.host),
  );
  element.cells[0].append(opener(element, event, utc(event.time), left));
  return element;
}

/** @param {Params} params */
function filterForm(params) {
  /** @param {string} name @param {string} placeholder */
  const field = (name, placeholder) =>
    h("input", { name, placeholder, ariaLabel: placeholder, type: "search", value: params[name] ?? "" });
  /** @param {string} name @param {string} label */
  const flag = (name, label) =>
    h(
      "label",
      "flag",
      h("input", { name, type: "checkbox", value: "1", checked: name in params, onchange: apply }),
      label,
    );
  const kind = h(
    "select",
    { name: "kind", ariaLabel: "Kind", onchange: apply },
    ...KINDS.map(([value, label]) => h("option", { value, selected: value === params.kind }, label)),
  );
  const times = [
    ["since", "From"],
    ["until", "To"],
  ].map(([name, label]) => {
    const input = h("input", { type: "datetime-local", step: "any" });
    input.valueAsNumber = Number(params[name]);
    input.oninput = () => (params = { ...params, [name]: String(input.valueAsNumber || "") });
    return h("label", "flag quiet", label, input);
  });
  const form = h(
    "form",
    { className: "filters", role: "search", onsubmit: apply },
    h("div", "filters wide", field("q", "Search targets, rules and programs"), h("button", "primary", "Search")),
    field("host", "Host"),
    field("user", "User"),
    kind,
    ...times,
    flag("credential", "Credentials only"),
    flag("live", "Live"),
  );

  /** @param {Event} event */
  function apply(event) {
    event.preventDefault();
    const typed = /** @type {Params} */ (Object.fromEntries(new FormData(form)));
    navigate(url("/events", { ...params, credential: "", live: "", ...typed }));
  }
  return form;
}

/** @param {Params} params @param {string} format @param {string} name */
async function download(params, format, name) {
  const href = URL.createObjectURL(await exportEvents({ ...params, format }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * Shows a search page by page. `status` says how far it has got, and offers to go on.
 * @param {import("./api.js").Query} query @param {HTMLElement} status @param {AbortSignal} left
 * @param {(events: EventRow[]) => void} add
 * @returns {(page: EventPage) => void} shows a first page
 */
export function pager(query, status, left, add) {
  /** Goes on until something is found. @param {EventPage["next"]} from @param {HTMLElement} progress */
  async function advance(from, progress) {
    for (;;) {
      const page = await get("events", { ...query, ...from });
      if (page.events.length || !page.next || left.aborted) return page;
      from = page.next;
      progress.textContent = `Searching, now at ${utc(from.from_time)} UTC…`;
    }
  }
  /** @param {EventPage} page @param {number} before */
  function take({ events, next, partial }, before) {
    const count = before + events.length;
    const extent = next && partial ? ` Partial: searched only as far as ${utc(next.from_time)} UTC.` : "";
    const progress = h("span", "quiet", `${counted(count, "event")}${next ? " so far" : ""}.${extent}`);
    const goOn = async () => {
      const page = await advance(next, progress);
      if (progress.isConnected) take(page, count); // The live tail may have begun anew.
    };
    add(events);
    if (next) status.replaceChildren(progress, loadButton(partial ? "Search further" : "Show more", status, goOn));
    else if (count) status.replaceChildren(progress);
    else status.replaceChildren(empty("No events match", "Events appear here as hosts send them. Try fewer filters."));
  }
  return (page) => take(page, 0);
}

/** @param {() => Promise<unknown>} refresh @param {HTMLElement} status @param {AbortSignal} left */
async function tail(refresh, status, left) {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, TAIL_MILLISECONDS));
    if (left.aborted) return;
    // Rows must not move away from under someone who is reading one.
    if (!document.hidden && !document.querySelector("dialog[open], tbody :focus-visible"))
      await attempt(status, refresh);
  }
}

/** @type {import("./view.js").Page} */
export async function eventsPage({ event, ...params }, left) {
  const body = h("tbody", "clickable");
  const status = h("div", "more");
  const exported = h("span", { role: "status" });
  const start = pager(params, status, left, (events) =>
    body.append(...events.map((item) => eventRow(item, params, left))),
  );
  const refresh = async () => {
    const page = await get("events", params);
    body.replaceChildren();
    start(page);
  };
  await refresh();
  if (params.live) tail(refresh, status, left);
  if (event && !left.aborted) openDetail(event, left);
  return [
    heading(
      "Events",
      params.live ? h("span", "live", "Live: new events appear at the top") : "Newest first. All times are UTC.",
      exported,
      loadButton("Export CSV", exported, () => download(params, "csv", "paddock-events.csv")),
      loadButton("Export JSON", exported, () => download(params, "json", "paddock-events.jsonl")),
    ),
    filterForm(params),
    h("div", "chips", ...chips(["sandbox", "operation", "rule", "target"], params)),
    card("", table("events", COLUMNS, body), status),
  ];
}
