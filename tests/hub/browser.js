// Drives the dashboard in headless Chromium. hub.bats starts the hubs and sets the environment.
// With SCREENSHOTS naming a folder, it leaves there a picture of each state, light and dark.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

const env = /** @type {Record<string, string>} */ (process.env);
const executablePath =
  env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium || command -v chromium-browser"]).toString().trim();

/** @param {Page} page @param {string} name */
async function photograph(page, name) {
  for (const theme of env.SCREENSHOTS ? ["light", "dark"] : []) {
    await page.screenshot({ path: `${env.SCREENSHOTS}/${name}-${theme}.png` });
    await page.locator("#theme").dispatchEvent("click");
  }
}

/** @param {Page} page @param {string} text */
const sees = (page, text) => page.getByText(text).first().waitFor();

/** @param {Page} page @param {number} count */
const hasRows = (page, count) =>
  page.waitForFunction((wanted) => document.querySelectorAll("tbody tr").length === wanted, count);

/** @param {Page} page @param {string} password */
async function logIn(page, password) {
  await page.getByLabel("User").fill("admin");
  await page.getByLabel("Password").fill(password);
  await page.keyboard.press("Enter");
}

/** @type {Record<string, (page: Page) => Promise<void>>} */
const steps = {
  async "a new hub asks for a login, and then says what to do"(page) {
    await page.goto(env.EMPTY_URL);
    await logIn(page, "wrong");
    await sees(page, "wrong user or password");
    await photograph(page, "login");
    await logIn(page, env.EMPTY_PASSWORD);
    await sees(page, "No host has reported yet");
    await photograph(page, "empty-overview");
    for (const [key, text] of [
      ["2", "No events match"],
      ["3", "No sandboxes"],
      ["4", "No host has reported yet"],
    ]) {
      await page.keyboard.press(key);
      await sees(page, text);
      await photograph(page, `empty-${key}`);
    }
  },

  async "long lists come a page at a time, and a partial search can be continued"(page) {
    execFileSync("fleet", ["fill", env.EMPTY_DATABASE, "210", "1", "0"]);
    for (const [key, first, then] of [
      [2, 100, 200],
      [4, 200, 210],
      [3, 100, 200],
    ]) {
      await page.keyboard.press("1");
      await sees(page, "Top rules");
      await page.keyboard.press(String(key));
      await hasRows(page, first);
      await page.getByText("Show more").click();
      await hasRows(page, then);
    }
    assert.equal(new Set(await page.locator("tbody tr").allTextContents()).size, 200);

    // Whether the hub runs out of time depends on the machine, so its first answer is staged.
    const json = { events: [], partial: true, next: { from_time: Date.now() + 60_000, from_id: 0 } };
    await page.route("**/api/events?q=aws", (route) => route.fulfill({ json }), { times: 1 });
    await page.goto(`${env.EMPTY_URL}/events?q=aws`);
    await sees(page, "Partial: searched only as far as");
    await page.getByText("Search further").click();
    await sees(page, ".aws/credentials");
  },

  async "the overview counts, draws, and leads to the events"(page) {
    await page.goto(env.URL);
    await logIn(page, env.PASSWORD);
    await sees(page, "Top rules");
    assert.deepEqual(await page.locator(".figure strong").allTextContents(), ["7", "51", "12", "5", "5"]);
    const drawn = await page.evaluate(() =>
      Object.values(Chart.instances).map((chart) => [
        chart.width > 300,
        ...chart.data.datasets.map((set) => set.data.reduce((a, b) => Number(a) + Number(b))),
      ]),
    );
    assert.deepEqual(drawn, [[true, 51, 12, 7]]);
    await photograph(page, "overview");
    await page.locator(".alarming a").click();
    await hasRows(page, 1);
    await sees(page, "id_ed25519");
  },

  async "a search is kept in the URL, and markup stays text"(page) {
    await page.goto(`${env.URL}/events`);
    await hasRows(page, 10);
    await photograph(page, "events");
    await page.keyboard.press("/");
    await page.keyboard.type("<img");
    await page.keyboard.press("Enter");
    await hasRows(page, 1);
    await page.reload();
    await sees(page, env.MARKUP);
    assert.equal(await page.locator("main img").count(), 0);
    await page.goBack();
    await hasRows(page, 10);
  },

  async "a period narrows the events"(page) {
    const since = Math.floor((Date.now() - 50 * 60_000) / 60_000) * 60_000;
    await page.getByLabel("From").fill(new Date(since).toISOString().slice(0, 16));
    await page.getByRole("button", { name: "Search" }).click();
    await hasRows(page, 3);
    assert.equal(new URL(page.url()).searchParams.get("since"), String(since));
  },

  async "the keyboard opens an event, with its ancestry and rule"(page) {
    await page.goto(`${env.URL}/events?credential=1`);
    await hasRows(page, 1);
    await page.keyboard.press("j");
    await page.keyboard.press("Enter");
    await sees(page, "settings.json:4");
    await page.reload();
    await sees(page, "Process ancestry");
    assert.deepEqual(await page.locator(".ancestry li > code").allTextContents(), ["claude", "bash", "cat"]);
    await photograph(page, "detail");
    await page.keyboard.press("Escape");
    await page.waitForURL(`${env.URL}/events?credential=1`);
  },

  async "exports hold what the filters match"(page) {
    for (const [label, content] of /** @type {const} */ ([
      ["Export CSV", /^time,.*\r\n.*id_ed25519.*\r\n$/],
      ["Export JSON", /^\{"host":"laptop".*id_ed25519.*\n$/],
    ])) {
      const [download] = await Promise.all([page.waitForEvent("download"), page.getByText(label).click()]);
      assert.match(readFileSync(await download.path(), "utf8"), content);
    }
  },

  async "the live tail shows what arrives"(page) {
    await page.goto(`${env.URL}/events?live=1`);
    await hasRows(page, 10);
    const headers = { Authorization: `Bearer ${env.TOKEN}`, "Content-Type": "application/json" };
    await fetch(`${env.URL}/v1/logs`, { method: "POST", headers, body: readFileSync(env.NEXT_REQUEST, "utf8") });
    await sees(page, "just now");
  },

  async "a sandbox is a timeline beside its policy"(page) {
    await page.getByRole("link", { name: "Sandboxes" }).click();
    await hasRows(page, 2);
    await photograph(page, "sandboxes");
    await page.getByText("claude --resume").click();
    await page.locator(".rules .hit").first().waitFor();
    assert.deepEqual(await page.locator(".timeline b").allTextContents(), [
      "sandbox-start",
      "read",
      "read",
      "write",
      "exec",
      "events-lost",
      "sandbox-end",
    ]);
    assert.deepEqual(await page.locator(".hit code").allTextContents(), ["Read(.env)", env.MARKUP, "~/.ssh"]);
    await photograph(page, "sandbox");
  },

  async "hosts come worst first"(page) {
    await page.getByRole("link", { name: "Hosts" }).click();
    await sees(page, "the log was replaced");
    await photograph(page, "hosts");
    await page.getByText("Need attention").click();
    await hasRows(page, 5);
    assert.deepEqual(await page.locator("td .stop").allTextContents(), [
      "wiped",
      "quiet",
      "stopped",
      "drifter",
      "trial",
    ]);
  },

  async "an outage is explained, and can be retried"(page) {
    await page.context().setOffline(true);
    await page.keyboard.press("1");
    await sees(page, "the hub does not answer");
    await photograph(page, "error");
    await page.context().setOffline(false);
    await page.getByText("Try again").click();
    await sees(page, "Top rules");
  },

  async "the theme follows the system until it is chosen, and logging out ends the session"(page) {
    await page.evaluate(() => localStorage.removeItem("theme"));
    await page.emulateMedia({ colorScheme: "dark" });
    await page.reload();
    await page.getByRole("button", { name: "Light" }).click();
    await page.reload();
    await page.getByRole("button", { name: "Dark" }).waitFor();
    await page.getByText("Log out").click();
    await sees(page, "Log in to paddock");
  },
};

test("the dashboard", async (suite) => {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  /** @type {string[]} */
  const faults = [];
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /Content Security|Trusted/.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => new URL(request.url()).hostname !== "127.0.0.1" && faults.push(request.url()));
    for (const [title, step] of Object.entries(steps)) await suite.test(title, () => step(page));
  } finally {
    await browser.close();
  }
  assert.deepEqual(faults, []);
});
