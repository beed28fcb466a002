// Keys that work anywhere on the page, and the list of them.

import { h } from "./dom.js";
import { TEXT_FIELDS, wasClicked } from "./pointer.js";
import { openDialog } from "./widgets.js";

const LIST = {
  "Any game": [
    [["←", "→"], "Previous and next move"],
    [["Home", "End"], "First and last position"],
    [["f"], "Flip the board"],
    [["a"], "Advice on or off"],
    [["m"], "Type a move; Esc leaves the box"],
    [["b"], "Go to the board’s squares"],
    [["z"], "Undo your last action in this view"],
    [["y"], "Redo it"],
  ],
  Variations: [
    [["↑", "↓"], "Previous and next variation"],
    [["v"], "Leave the variation"],
    [["p"], "Promote it"],
    [["Delete"], "Delete it from this move"],
  ],
  "On the squares": [
    [["←", "↑", "↓", "→"], "Choose a square"],
    [["Enter"], "Pick up or put down a piece"],
    [["Esc"], "Put it back, or leave the squares"],
    [["q", "r", "b", "n"], "Choose a promotion"],
  ],
  Play: [
    [["h"], "Hint, and then its move"],
    [["u"], "Take back"],
    [["n"], "New game"],
  ],
  Watch: [
    [["Space"], "Play or pause"],
    [["s"], "One move"],
    [["n"], "New game"],
  ],
  Review: [[["n"], "Next error, or key moment"]],
  Drills: [
    [["n"], "Next card"],
    [["s", "u"], "Safe, or unsafe"],
  ],
};

export function showShortcuts() {
  const row = ([keys, action]) => [
    h(
      "dt",
      keys.map((key) => h("kbd", key)),
    ),
    h("dd", action),
  ];
  const section = ([title, rows]) => h("section", h("h3", title), h("dl.keys", rows.map(row)));
  openDialog("Keyboard", h("div.shortcuts", Object.entries(LIST).map(section))).classList.add("wide");
}

const EVERYWHERE = {
  "?": showShortcuts,
  b: () => document.querySelector('.square[tabindex="0"]')?.focus(),
  m: () => document.querySelector(".move-box")?.focus(),
};

/** Whether someone who tabbed to this control needs the key for it. */
function operates(control, key) {
  if (key === " " || key === "Enter") return control.matches("a, button, input, select");
  return /^(Arrow|Home|End)/.test(key) && control.matches("select, [type=radio], [type=range]");
}

/** `currentView` gives the open view, whose `keys` come first. */
export function listenForShortcuts(currentView) {
  addEventListener("keydown", (event) => {
    const { target } = event;
    let key = event.key?.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.altKey || document.querySelector("dialog[open]")) return;
    if (target.matches(TEXT_FIELDS)) {
      if (key === "Escape") target.blur();
      return;
    }
    if (event.ctrlKey || event.metaKey) {
      if (key !== "z") return;
      if (event.shiftKey) key = "y";
    }
    if (operates(target, key)) {
      if (!wasClicked(target)) return;
      event.preventDefault();
      target.blur();
    }
    const action = currentView().keys[key] ?? EVERYWHERE[key];
    if (!action) return;
    event.preventDefault();
    if (wasClicked(target)) target.blur();
    if (!event.repeat || key.startsWith("Arrow")) action();
  });
}
