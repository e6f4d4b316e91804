import { get } from "./api.js";
import { kindBadges, openDetail, opener, origin, shown } from "./detail.js";
import { pager } from "./events.js";
import {
  attempt,
  badge,
  card,
  chips,
  code,
  counted,
  duration,
  empty,
  facts,
  h,
  heading,
  link,
  loadButton,
  number,
  present,
  row,
  table,
  utc,
} from "./view.js";

/**
 * @typedef {import("./api.js").Sandbox} Sandbox
 * @typedef {import("./api.js").EventRow} EventRow
 * @typedef {import("./api.js").Rule} Rule
 */

const COLUMNS = ["Started (UTC)", "Command", "Folder", "User", "Host", "Mode", "Ran for", "Violations", "Credentials"];

/** @param {Sandbox} run */
const modeBadge = (run) => badge(run.mode || "unknown", run.mode === "enforce" ? "good" : "warn");

/** @param {Sandbox} run */
const ranFor = (run) => (run.ended ? duration(run.ended - run.started) : h("span", "quiet", "no end yet"));

/** @param {Sandbox} run @param {import("./view.js").Params} params */
function sandboxRow(run, params) {
  const open = link("/sandbox", { host: run.host, id: run.id }, code(run.command || run.id));
  open.className = "stop";
  return row(
    utc(run.started),
    open,
    code(run.folder),
    link("/sandboxes", { ...params, user: run.username }, run.username),
    link("/sandboxes", { ...params, host: run.host }, run.host),
    modeBadge(run),
    ranFor(run),
    number(run.violations),
    run.credentials ? badge(number(run.credentials), "bad") : h("span", "quiet", "0"),
  );
}

/** @type {import("./view.js").Page} */
export async function sandboxesPage(params) {
  const body = h("tbody", "");
  const status = h("div", "more");
  /** @param {Sandbox} [last] */
  async function load(last) {
    const { sandboxes, page_rows } = await get("sandboxes", { ...params, from_time: last?.started, from_id: last?.id });
    body.append(...sandboxes.map((run) => sandboxRow(run, params)));
    status.replaceChildren(
      ...present([
        body.rows.length
          ? h("span", "quiet", `${counted(body.rows.length, "sandbox", "sandboxes")}.`)
          : empty("No sandboxes", "Each ", h("code", "", "paddock run"), " on a host that reports appears here."),
        sandboxes.length === page_rows && loadButton("Show more", status, () => load(sandboxes.at(-1))),
      ]),
    );
  }
  await load();
  return [
    heading("Sandboxes", "One for each run of an agent, newest first"),
    h("div", "chips", ...chips(["host", "user"], params)),
    card("", table("sandboxes", COLUMNS, body), status),
  ];
}

/** Rules by where they were written. @param {Rule[]} rules @param {Map<string, number>} hits */
function ruleGroups(rules, hits) {
  /** @type {Map<string, Rule[]>} */
  const groups = new Map();
  for (const rule of rules) {
    const name = shown(rule.source);
    groups.set(name, groups.get(name) ?? []);
    groups.get(name)?.push(rule);
  }
  /** @param {Rule} rule */
  const hitsOf = (rule) => hits.get(shown(rule.text)) ?? 0;
  /** @param {Rule} rule */
  const item = (rule) =>
    h(
      "li",
      { className: hitsOf(rule) ? "hit" : "", title: origin(rule) },
      code(shown(rule.text)),
      rule.fate === "recorded" && badge("recorded", "warn"),
      hitsOf(rule) > 0 && badge(`×${number(hitsOf(rule))}`, "info"),
      h("span", "quiet", shown(rule.key)),
    );
  return [...groups].map(([source, members]) =>
    h(
      "details",
      { open: !["profile", "default"].includes(shown(members[0].scope)) || members.some(hitsOf) },
      h(
        "summary",
        "",
        code(source),
        h("span", "quiet", `${shown(members[0].scope)} · ${counted(members.length, "rule")}`),
      ),
      h("ul", "rules", ...members.sort((a, b) => hitsOf(b) - hitsOf(a)).map(item)),
    ),
  );
}

/** @param {string} host @param {string} hash @param {EventRow[]} events */
async function policyView(host, hash, events) {
  const { parts } = await get("policy", { host, hash });
  if (!parts.length)
    return [
      empty("The hub does not have this policy", "Its host logged it before it first reported, or it has expired."),
    ];
  /** @type {Rule[]} */
  const rules = parts.flatMap((part) => JSON.parse(part.rules)).filter(Boolean);
  /** @type {Map<string, number>} */
  const hits = new Map();
  for (const { policy, rule, count } of events)
    if (rule && policy === hash) hits.set(rule, (hits.get(rule) ?? 0) + count);
  return present([
    parts.length < parts[0].parts &&
      h("p", "warn note", `Only ${parts.length} of its ${number(parts[0].parts)} parts have arrived.`),
    ...ruleGroups(rules, hits),
  ]);
}

/** Follows the timeline: offers each policy that its events name. @param {Sandbox} run */
function policyCard(run) {
  /** @type {EventRow[]} */
  const seen = [];
  const body = h("div", "policy");
  const choice = h("select", { ariaLabel: "Version of the policy", onchange: show });
  function show() {
    const hash = choice.value;
    return attempt(body, async () => {
      const view = await policyView(run.host, hash, seen);
      if (hash === choice.value) body.replaceChildren(...view);
    });
  }
  /** @param {EventRow[]} events */
  function update(events) {
    seen.push(...events);
    for (const { policy, time } of seen.length ? events : [{ policy: run.policy, time: run.started }])
      if (policy && ![...choice.options].some((option) => option.value === policy))
        choice.append(h("option", { value: policy }, `${policy.slice(0, 8)}, from ${utc(time).slice(11)}`));
    show();
  }
  return { element: card("", h("div", "heading", h("h2", "", "Policy in force"), choice), body), update };
}

/** @param {EventRow} event @param {AbortSignal} left */
function moment(event, left) {
  const times = event.count > 1 && `×${number(event.count)}`;
  const item = h("li", event.credential ? "alert" : event.kind);
  item.append(
    opener(item, event, utc(event.time).slice(11), left),
    event.rule
      ? h(
          "div",
          "",
          h("p", "", h("b", "", event.operation), code(event.target), times, kindBadges(event)),
          h("p", "quiet", code(event.program), "·", code(event.rule)),
        )
      : h("div", "", h("p", "", h("b", "", event.operation), times), h("p", "quiet", event.target)),
  );
  return item;
}

/** @type {import("./view.js").Page} */
export async function sandboxPage({ host, id, event }, left) {
  const query = { host, sandbox: id, oldest: 1 };
  const [{ sandbox: run }, first] = await Promise.all([get("sandbox", { host, id }), get("events", query)]);
  const timeline = h("ol", "timeline clickable");
  const status = h("div", "more");
  const policy = policyCard(run);
  pager(query, status, left, (events) => {
    timeline.append(...events.map((item) => moment(item, left)));
    policy.update(events);
  })(first);
  if (event && !left.aborted) openDetail(event, left);
  return [
    heading(
      `Sandbox ${run.id}`,
      code(run.command),
      link("/events", { host, sandbox: id }, "Search and export its events"),
    ),
    h(
      "div",
      "card summary",
      facts([
        ["User", link("/sandboxes", { user: run.username }, run.username)],
        ["Host", link("/hosts", { q: host }, host)],
        ["Folder", run.folder && code(run.folder)],
        ["Mode", modeBadge(run)],
        ["Started (UTC)", utc(run.started)],
        ["Ran for", ranFor(run)],
        ["Violations", number(run.violations)],
        ["On credentials", h("span", run.credentials ? "bad" : "", number(run.credentials))],
        ["Events lost", h("span", run.lost ? "warn" : "", number(run.lost))],
      ]),
    ),
    h("div", "beside", card("Timeline", timeline, status), policy.element),
  ];
}
