import { get, url } from "./api.js";
import { needsAttention } from "./hosts.js";
import { card, code, counted, empty, firstSteps, h, heading, link, navigate, number, tabs, utc } from "./view.js";

/** @typedef {import("./api.js").Overview} Overview */

const RANGES = [
  ["1h", "1 hour"],
  ["", "24 hours"],
  ["7d", "7 days"],
  ["30d", "30 days"],
];
const DAY = 86_400_000;

/** One count for each bucket of the range. @param {Overview} data @param {string} name */
function series(data, name) {
  const counts = Array.from({ length: (data.until - data.since) / data.span }, () => 0);
  for (const { bucket, value, count } of data.series)
    if (value === name) counts[(bucket - data.since) / data.span] += count;
  return counts;
}

/** @param {Overview} data @param {string} name */
const total = (data, name) => series(data, name).reduce((sum, count) => sum + count);

/** @param {string} name */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** @param {HTMLCanvasElement} canvas @param {Overview} data */
function draw(canvas, data) {
  const starts = series(data, "").map((_, index) => data.since + index * data.span);
  // Attempts on credentials are part of the others, so they are drawn over them.
  const bars = {
    borderRadius: 2,
    maxBarThickness: 44,
    categoryPercentage: 0.86,
    stack: "all",
    grouped: false,
    order: 1,
  };
  Chart.defaults.color = colour("quiet");
  Chart.defaults.font.family = colour("sans");
  return new Chart(canvas, {
    type: "bar",
    data: {
      labels: starts.map((time) => (data.span < DAY ? utc(time).slice(11, 16) : utc(time).slice(5, 10))),
      datasets: [
        { ...bars, label: "Refused", data: series(data, "refused"), backgroundColor: colour("series") },
        {
          ...bars,
          label: "Recorded only",
          data: series(data, "recorded"),
          backgroundColor: colour("series-2"),
        },
        {
          ...bars,
          label: "Of both, on credentials",
          data: series(data, "credential"),
          backgroundColor: colour("bad"),
          stack: "credentials",
          order: 0,
        },
      ],
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "index", intersect: false },
      onClick: (_, [bar]) =>
        bar && navigate(url("/events", { since: starts[bar.index], until: starts[bar.index] + data.span })),
      plugins: {
        tooltip: { itemSort: (a, b) => a.datasetIndex - b.datasetIndex },
        legend: {
          align: "end",
          labels: { boxWidth: 10, boxHeight: 10, sort: (a, b) => (a.datasetIndex ?? 0) - (b.datasetIndex ?? 0) },
        },
      },
      scales: {
        x: { grid: { display: false, borderColor: colour("line") }, ticks: { maxRotation: 0, autoSkipPadding: 24 } },
        y: {
          stacked: true,
          grid: { color: colour("line"), drawBorder: false },
          ticks: { precision: 0, maxTicksLimit: 5 },
        },
      },
    },
  });
}

/** @param {Overview} data @param {AbortSignal} left */
function chart(data, left) {
  const canvas = h("canvas", {
    role: "img",
    ariaLabel: `${counted(total(data, "refused"), "refusal")} since ${utc(data.since)} UTC`,
  });
  const frame = h("div", "chart", canvas);
  let drawn = draw(canvas, data);
  addEventListener(
    "theme",
    () => {
      drawn.destroy();
      drawn = draw(canvas, data);
    },
    { signal: left },
  );
  left.addEventListener("abort", () => drawn.destroy());
  return frame;
}

/** @param {string} label @param {number} value @param {string} note @param {string} tone @param {string} href */
const figure = (label, value, note, tone, href) =>
  h(
    "a",
    { className: "card figure", href },
    h("span", "", label),
    h("strong", value ? tone : "", number(value)),
    h("span", "quiet", note),
  );

/**
 * @param {string} title @param {import("./api.js").Tally[]} tallies @param {number} whole
 * @param {string} filter @param {import("./api.js").Query} query
 */
function ranking(title, tallies, whole, filter, query) {
  const rest = whole - (tallies[0]?.itemised ?? 0);
  const items = tallies.map(({ value, count }) => {
    const match = filter === "target" && value.endsWith("…") ? { q: value.slice(0, -1) } : { [filter]: value };
    const bar = h("span", "bar");
    bar.style.width = `${(100 * count) / tallies[0].count}%`;
    return h("li", "", link("/events", { ...query, ...match }, bar, code(value), h("b", "", number(count))));
  });
  return card(
    title,
    items.length ? h("ol", query.credential ? "ranking alarming" : "ranking", ...items) : empty("None in this period"),
    rest > 0 && h("p", "quiet note", `Counts are at least these: ${number(rest)} on rare values are not itemised.`),
  );
}

/** @param {Overview} data @param {import("./api.js").Host[]} hosts */
function figures(data, hosts) {
  const { since } = data;
  const active = hosts.filter((host) => host.state !== "revoked");
  const enforcing = active.filter((host) => host.state === "enforcing").length;
  return h(
    "div",
    "figures",
    figure(
      "Attempts on credentials",
      total(data, "credential"),
      "keys, tokens and their stores",
      "bad",
      url("/events", { credential: 1, since }),
    ),
    figure("Refused", total(data, "refused"), "stopped in the kernel", "", url("/events", { kind: "refused", since })),
    figure(
      "Recorded only",
      total(data, "recorded"),
      "against a rule, but let through",
      "warn",
      url("/events", { kind: "recorded", since }),
    ),
    figure(
      "Events lost",
      total(data, "lost"),
      "counted, but without a record",
      "warn",
      url("/events", { kind: "alert", operation: "events-lost", since }),
    ),
    figure(
      "Hosts needing attention",
      active.filter(needsAttention).length,
      `${number(enforcing)} of ${counted(active.length, "host")} enforcing`,
      "bad",
      url("/hosts", { show: "attention" }),
    ),
  );
}

/** @type {import("./view.js").Page} */
export async function overviewPage(params, left) {
  const [data, { hosts }] = await Promise.all([get("overview", params), get("hosts")]);
  const { since } = data;
  const top = heading("Overview", `Since ${utc(since).slice(0, 16)} UTC`, tabs("range", RANGES, params));
  const all = total(data, "refused") + total(data, "recorded");
  if (!hosts.some((host) => host.seen)) return [top, card("", firstSteps())];
  return [
    top,
    figures(data, hosts),
    h(
      "div",
      "lead",
      ranking("Attempts on credentials", data.credentials, total(data, "credential"), "target", {
        since,
        credential: 1,
      }),
      card("Refusals over time", all ? chart(data, left) : empty("Nothing was refused in this period")),
    ),
    h(
      "div",
      "rankings",
      ranking("Top rules", data.rules, all, "rule", { since }),
      ranking("Top targets", data.targets, all, "target", { since }),
      ranking("Top users", data.users, all, "user", { since }),
      ranking("Top hosts", data.hosts, all, "host", { since }),
    ),
  ];
}
