// Starts the page, and opens the view that the address names.

import { Locked } from "./api.js";
import { watchServer } from "./connection.js";
import { fill } from "./dom.js";
import { archive } from "./game/archive.js";
import { Stage } from "./game/stage.js";
import { moveOn } from "./navigation.js";
import { watchPointer } from "./pointer.js";
import { roster } from "./roster.js";
import { listenForShortcuts, showShortcuts } from "./shortcuts.js";
import { preferences } from "./storage.js";
import { forgetMessage, report } from "./toast.js";
import { takeTokenFromAddress } from "./token.js";
import { AnalyseView } from "./views/analyse.js";
import { CoachView } from "./views/coach.js";
import { GamesView } from "./views/games.js";
import { lockedPage } from "./views/locked.js";
import { PartnersView } from "./views/partners.js";
import { PlayView } from "./views/play.js";
import { PrepareView } from "./views/prepare.js";
import { PuzzlesView } from "./views/puzzles.js";
import { RepairsView } from "./views/repairs.js";
import { ReviewView } from "./views/review.js";
import { SetupView } from "./views/setup.js";
import { WatchView } from "./views/watch.js";
import { capital, iconButton } from "./widgets.js";

// A view has a `layout` and `parts` to show, `keys`, open(wish), close(), resume() for when the server is back
// or its players have changed, and drop(files) if it takes files. One with no link of its own is `under` another.
const VIEWS = {
  play: PlayView,
  analyse: AnalyseView,
  setup: SetupView,
  watch: WatchView,
  review: ReviewView,
  games: GamesView,
  partners: PartnersView,
  coach: CoachView,
  prepare: PrepareView,
  repairs: RepairsView,
  puzzles: PuzzlesView,
};
const root = document.documentElement;
const main = document.getElementById("view");
const stage = new Stage();
const views = new Map();
let current;

/** The name of the view that the address asks for. */
const addressed = () => (views.has(location.hash.slice(1)) ? location.hash.slice(1) : "play");

/** Put the current view's parts on the page, unless they are there. */
function arrange() {
  const { parts, layout } = current;
  root.dataset.layout = layout;
  if (parts.length !== main.children.length || parts.some((part, index) => part !== main.children[index])) {
    fill(main, parts);
  }
}

/** Open the view with this name. `wish` says what it is to show, such as a game's `record`. */
function go(name, wish) {
  moveOn(wish ? undefined : name);
  current?.close();
  document.querySelector("dialog[open]")?.close();
  forgetMessage();
  if (name !== addressed()) history.pushState(null, "", `#${name}`);
  current = views.get(name);
  document.title = `${capital(name)} · annchess`;
  for (const link of document.querySelectorAll("nav a")) {
    if (link.hash === `#${current.under ?? name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  // Parts must be on the page before they can scroll, and opening may change which parts there are.
  arrange();
  current.open(wish);
  arrange();
}

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  preferences.save("theme", root.dataset.theme);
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
    const receiver = current.drop ? current : views.get("review");
    receiver.drop([...event.dataTransfer.files]);
  });
}

function start() {
  for (const [name, View] of Object.entries(VIEWS)) views.set(name, new View(stage, go));
  const reopen = () => go(addressed());
  const resume = () => {
    stage.advice.offerAdvisers();
    current.resume();
  };
  addEventListener("hashchange", reopen);
  addEventListener("players", resume);
  // Another tab may note a partner's new name only after this one has heard that the old one is gone.
  addEventListener("storage", ({ key }) => {
    if (key?.endsWith(".renamed")) resume();
  });
  addEventListener("resume", () => {
    archive.catchUp();
    resume();
  });
  addEventListener("pagehide", () => current.close());
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) reopen();
  });
  listenForShortcuts(() => current);
  acceptFiles();
  archive.catchUp();
  stage.advice.offerAdvisers();
  reopen();
}

/** Start the page once the server answers. If it is away or wants its token, try again when that changes. */
async function connect() {
  try {
    await roster.refresh();
  } catch (error) {
    addEventListener("resume", connect, { once: true });
    if (!(error instanceof Locked)) return report(error);
    root.dataset.layout = "page";
    return fill(main, lockedPage());
  }
  start();
}

takeTokenFromAddress();
// Pasting the printed address into an open tab changes only the fragment.
addEventListener("hashchange", takeTokenFromAddress);
root.dataset.theme = preferences.load("theme") ?? "";
fill(
  document.getElementById("tools"),
  iconButton("Keyboard shortcuts", "keyboard", showShortcuts),
  iconButton("Light or dark", "theme", switchTheme),
);
watchPointer();
watchServer();
connect();
