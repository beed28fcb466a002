// Keys that work anywhere on the page, and the list of them.

import { h } from "./dom.js";
import { openDialog } from "./widgets.js";

const LIST = {
  "Any game": [
    [["←", "→"], "Previous and next move"],
    [["Home", "End"], "First and last position"],
    [["f"], "Flip the board"],
    [["a"], "Advice on or off"],
    [["m"], "Type a move"],
    [["b"], "Go to the board’s squares"],
  ],
  "On the squares": [
    [["←", "↑", "↓", "→"], "Choose a square"],
    [["Enter"], "Pick up or put down a piece"],
    [["Esc"], "Put it back"],
    [["q", "r", "b", "n"], "Choose a promotion"],
  ],
  Play: [
    [["h"], "Hint"],
    [["u"], "Take back"],
    [["n"], "New game"],
  ],
  Watch: [
    [["Space"], "Play or pause"],
    [["s"], "One move"],
  ],
  Review: [[["n"], "Next error"]],
};

export function showShortcuts() {
  const row = ([keys, action]) => [
    h(
      "dt",
      keys.map((key) => h("kbd", key)),
    ),
    h("dd", action),
  ];
  const section = ([title, rows]) => [h("h3", title), h("dl.keys", rows.map(row))];
  openDialog("Keyboard", h("div.stack", Object.entries(LIST).map(section)));
}

/** `currentView` gives the open view, whose `keys` come first. */
export function listenForShortcuts(stage, currentView) {
  const everywhere = {
    "?": showShortcuts,
    b: () => document.querySelector('.square[tabindex="0"]')?.focus(),
    m: () => document.querySelector(".move-box")?.focus(),
  };
  const inGames = {
    ArrowLeft: () => stage.step(-1),
    ArrowRight: () => stage.step(1),
    Home: () => stage.seek(0),
    End: () => stage.seek(Infinity),
    f: () => stage.flip(),
    a: () => stage.advice.toggle.click(),
  };
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    const typing = target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");
    const steering =
      key.length > 1
        ? target.matches("[type=radio], [type=range]")
        : key === " " && target.matches("button, input");
    if (
      typing ||
      steering ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      document.querySelector("dialog")
    )
      return;
    const action = currentView().keys[key] ?? everywhere[key] ?? (stage.element.isConnected && inGames[key]);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
