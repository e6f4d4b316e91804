import { get, url } from "./api.js";
import {
  badge,
  button,
  card,
  code,
  counted,
  duration,
  empty,
  firstSteps,
  h,
  heading,
  link,
  navigate,
  number,
  present,
  row,
  table,
  tabs,
  utc,
} from "./view.js";

/** @typedef {import("./api.js").Host} Host */

const COLUMNS = [
  "Host",
  "State",
  "Last heard",
  "Version",
  "Managed policy",
  "Log chain",
  "Chain head",
  "Sandboxes",
  "Events lost",
];
const PAGE_ROWS = 200;
/** @type {Record<string, string>} */
const TONES = { enforcing: "good", auditing: "warn", stopped: "warn", silent: "bad" };

/** Higher for what should be looked at sooner, and 0 if all is well. @param {Host} host */
export function needsAttention(host) {
  const worst = [
    host.drifted,
    host.state === "auditing",
    host.settings_error,
    host.state === "stopped",
    host.state === "silent",
    host.fault,
  ];
  return host.state === "revoked" ? 0 : worst.map(Boolean).lastIndexOf(true) + 1;
}

/** @type {[string, string, (host: Host) => unknown][]} */
const VIEWS = [
  ["", "All", () => true],
  ["attention", "Need attention", needsAttention],
  ["enforcing", "Enforcing", (host) => host.state === "enforcing"],
  ["auditing", "Auditing", (host) => host.state === "auditing"],
  ["silent", "Silent or stopped", (host) => host.state === "silent" || host.state === "stopped"],
  ["drifted", "Drifted", (host) => host.drifted],
  ["broken", "Broken chain", (host) => host.fault],
  ["lost", "Lost events", (host) => host.lost],
];

/** @param {Host} host */
function policyCell(host) {
  return h(
    "div",
    "",
    h(
      "span",
      "badges",
      host.managed
        ? h("code", { title: host.managed }, host.managed.slice(0, 8))
        : h("span", "quiet", host.version ? "none" : "–"),
      host.drifted === 1 && badge("drifted", "warn"),
      host.settings_error && badge("unusable", "bad"),
    ),
    host.settings_error && h("p", "quiet", host.settings_error),
  );
}

/** @param {Host} host */
function chainCell(host) {
  if (!host.fault) return host.sequence ? badge("intact", "good") : h("span", "quiet", "–");
  const breaks = link("/events", { host: host.name, kind: "alert", operation: "chain-broken" }, badge("broken", "bad"));
  return h("div", "", breaks, h("p", "quiet", host.fault));
}

/** @param {Host} host */
function hostRow(host) {
  const name = link("/events", { host: host.name }, host.name);
  name.className = "stop";
  return row(
    name,
    badge(host.state, TONES[host.state]),
    host.seen
      ? h("span", { title: `${utc(host.seen)} UTC` }, `${duration(Date.now() - host.seen)} ago`)
      : h("span", "quiet", "never"),
    host.version || h("span", "quiet", "–"),
    policyCell(host),
    chainCell(host),
    host.sequence ? h("span", "whole", code(`${host.sequence}:${host.hash}`)) : h("span", "quiet", "–"),
    link("/sandboxes", { host: host.name }, `${number(host.sandboxes)} running`),
    host.lost ? badge(number(host.lost), "warn") : h("span", "quiet", "0"),
  );
}

/** @type {import("./view.js").Page} */
export async function hostsPage(params) {
  const { hosts } = await get("hosts");
  const top = heading("Hosts", "The worst first. Drift is a managed policy that differs from the fleet's commonest.");
  if (!hosts.length) return [top, card("", firstSteps())];

  const named = hosts.filter((host) => host.name.toLowerCase().includes((params.q ?? "").toLowerCase()));
  const [, , wanted] = VIEWS.find(([name]) => name === params.show) ?? VIEWS[0];
  const chosen = named.filter(wanted).sort((a, b) => needsAttention(b) - needsAttention(a));
  const body = h("tbody", "");
  const status = h("div", "more");
  function showMore() {
    body.append(...chosen.slice(body.rows.length, body.rows.length + PAGE_ROWS).map(hostRow));
    status.replaceChildren(
      ...present([
        chosen.length ? h("span", "quiet", `${counted(chosen.length, "host")}.`) : empty("No hosts match"),
        body.rows.length < chosen.length && button("Show more", showMore),
      ]),
    );
  }
  showMore();

  const search = h("input", {
    name: "q",
    type: "search",
    placeholder: "Find a host",
    ariaLabel: "Find a host",
    value: params.q ?? "",
  });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    navigate(url("/hosts", { ...params, q: search.value }));
  };
  const views = VIEWS.map(([name, label, test]) => [name, `${label} ${number(named.filter(test).length)}`]);
  return [
    top,
    h("form", { className: "filters", role: "search", onsubmit }, tabs("show", views, params), search),
    card("", table("hosts", COLUMNS, body), status),
  ];
}
