// Starts the page, and opens the view that the address names.

import { fill } from "./dom.js";
import { Stage } from "./game/stage.js";
import { roster } from "./roster.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { preferences } from "./storage.js";
import { report } from "./toast.js";
import { AnalyseView } from "./views/analyse.js";
import { PartnersView } from "./views/partners.js";
import { PlayView } from "./views/play.js";
import { ReviewView } from "./views/review.js";
import { SetupView } from "./views/setup.js";
import { WatchView } from "./views/watch.js";
import { capital, iconButton } from "./widgets.js";

// A view has `parts` to show, `keys`, open(wish), close(), and drop(files) if it takes files.
const VIEWS = new Map(
  Object.entries({
    play: PlayView,
    analyse: AnalyseView,
    setup: SetupView,
    watch: WatchView,
    review: ReviewView,
    partners: PartnersView,
  }),
);
const root = document.documentElement;
const main = document.getElementById("view");
const stage = new Stage();
const views = new Map();
let current;

const addressed = () => (VIEWS.has(location.hash.slice(1)) ? location.hash.slice(1) : "play");

function arrange() {
  const { parts } = current;
  if (parts.length !== main.children.length || parts.some((part, index) => part !== main.children[index])) {
    fill(main, parts).dataset.parts = parts.length;
  }
}

function go(name, wish) {
  current?.close();
  document.querySelector("dialog")?.close();
  if (name !== addressed()) history.pushState(null, "", `#${name}`);
  if (!views.has(name)) views.set(name, new (VIEWS.get(name))(stage, go));
  current = views.get(name);
  document.title = `${capital(name)} · annchess`;
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  stage.advice.offerAdvisers();
  // Parts must be on the page before they can scroll, and opening may change which parts there are.
  arrange();
  current.open(wish);
  arrange();
}

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  preferences.save("theme", (root.dataset.theme = dark ? "light" : "dark"));
}

function acceptFiles() {
  const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    root.classList.add("dropping");
  });
  addEventListener("dragleave", () => root.classList.remove("dropping"));
  addEventListener("drop", (event) => {
    root.classList.remove("dropping");
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    if (!current.drop) go("review");
    current.drop([...event.dataTransfer.files]);
  });
}

async function start() {
  await roster.refresh();
  const reopen = () => go(addressed());
  addEventListener("hashchange", reopen);
  addEventListener("rearrange", arrange);
  addEventListener("pagehide", () => current.close());
  addEventListener("pageshow", (event) => event.persisted && reopen());
  listenForShortcuts(stage, () => current);
  acceptFiles();
  reopen();
}

root.dataset.theme = preferences.load("theme") ?? "";
fill(
  document.getElementById("tools"),
  iconButton("Keyboard shortcuts", "keyboard", showShortcuts),
  iconButton("Light or dark", "theme", switchTheme),
);
addEventListener("retry", () => (current ? go(addressed()) : location.reload()));
start().catch(report);
