// Shows the page that the URL names. The URL holds all state, so any view can be shared.
import { LoginNeeded, get, logIn, logOut } from "./api.js";
import { eventsPage } from "./events.js";
import { hostsPage } from "./hosts.js";
import { overviewPage } from "./overview.js";
import { sandboxPage, sandboxesPage } from "./sandboxes.js";
import { attempt, button, card, empty, h, navigate, present, reason } from "./view.js";

/** @type {Record<string, import("./view.js").Page>} */
const pages = {
  "/": overviewPage,
  "/events": eventsPage,
  "/sandboxes": sandboxesPage,
  "/sandbox": sandboxPage,
  "/hosts": hostsPage,
};

/** @param {string} id */
const part = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const menu = [...document.querySelectorAll("nav a")].map((item) => /** @type {HTMLAnchorElement} */ (item));
const main = part("main");
let visit = new AbortController();

function loginForm() {
  const user = h("input", { name: "user", autocomplete: "username", required: true });
  const password = h("input", { name: "password", type: "password", autocomplete: "current-password", required: true });
  const problem = h("p", { className: "bad", role: "alert" });
  /** @param {SubmitEvent} event */
  const onsubmit = (event) => {
    event.preventDefault();
    logIn({ user: user.value, password: password.value }).then(show, (error) => {
      problem.textContent = `Not logged in: ${reason(error)}.`;
    });
  };
  return h(
    "form",
    { className: "card login", onsubmit },
    h("img", { src: "/icon.svg", alt: "", width: 40, height: 40 }),
    h("h1", "", "Log in to paddock"),
    h("label", "", "User", user),
    h("label", "", "Password", password),
    problem,
    h("button", "primary", "Log in"),
    h("p", "quiet", "No password? Run ", h("code", "", "paddock-hub add-user NAME")),
  );
}

/** @param {AbortSignal} left */
async function render(left) {
  try {
    part("user").textContent ||= (await get("session")).user;
    return await pages[location.pathname](Object.fromEntries(new URLSearchParams(location.search)), left);
  } catch (error) {
    if (!(error instanceof LoginNeeded))
      return [
        card(
          "",
          empty("This page could not be loaded", h("span", { role: "alert" }, `The reason: ${reason(error)}.`)),
          h("div", "more", button("Try again", show)),
        ),
      ];
    part("user").textContent = "";
    return [loginForm()];
  }
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const focused = document.activeElement?.getAttribute("name");
  main.ariaBusy = "true";
  const content = await render(signal);
  if (signal.aborted) return;

  main.replaceChildren(...present(content));
  main.ariaBusy = "false";
  part("bar").hidden = !part("user").textContent;
  for (const item of menu)
    item.ariaCurrent = item.pathname === location.pathname.replace(/^\/sandbox$/, "/sandboxes") ? "page" : null;
  document.title = `${main.querySelector("h1")?.textContent ?? "Error"} · paddock`;
  const field = main.querySelector(`.login input, [name="${focused}"]`);
  (field instanceof HTMLElement ? field : main).focus({ preventScroll: true });
}

/** @param {string | null} chosen */
function setTheme(chosen) {
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  part("theme").textContent = dark ? "Light" : "Dark";
  dispatchEvent(new Event("theme"));
}

/** @param {MouseEvent} event */
function followLink(event) {
  const anchor = event.target instanceof Element && event.target.closest("a");
  if (!anchor || anchor.hash || anchor.download || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  navigate(anchor.href);
  scrollTo(0, 0);
}

/** @param {number} step */
function moveAmongRows(step) {
  const stops = [...main.querySelectorAll(".stop")];
  const next = stops[stops.findIndex((stop) => stop === document.activeElement) + step];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {KeyboardEvent} event */
function takeKey(event) {
  const typing = event.target instanceof Element && event.target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  if (event.key === "/") main.querySelector("input")?.focus();
  else if (event.key === "j" || event.key === "k") moveAmongRows(event.key === "j" ? 1 : -1);
  else if (menu[Number(event.key) - 1]) menu[Number(event.key) - 1].click();
  else return;
  event.preventDefault();
}

part("theme").onclick = () => {
  localStorage.setItem("theme", document.documentElement.dataset.theme === "dark" ? "light" : "dark");
  setTheme(localStorage.getItem("theme"));
};
part("logout").onclick = () => attempt(part("user"), () => logOut().then(show));
addEventListener("click", followLink);
addEventListener("keydown", takeKey);
addEventListener("popstate", show);
setTheme(localStorage.getItem("theme"));
show();
