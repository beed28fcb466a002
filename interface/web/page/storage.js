// What the browser remembers. Open games belong to their tab, so tabs never mix; preferences are shared.

import { upgrade } from "./upgrade.js";

const VERSION = 2;

// A browser may refuse storage or run out of it. The page then works on, and the server still keeps the games.
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

function shelf(name, folder = "") {
  const prefix = (version) => `annchess.${version}.${folder}`;
  const read = (version, key) => window[name].getItem(prefix(version) + key);
  return {
    load: (key) =>
      attempt(() => {
        const text = read(VERSION, key);
        return text === null ? upgrade(key, (old) => JSON.parse(read(1, old))) : JSON.parse(text);
      }),
    save: (key, value) => attempt(() => window[name].setItem(prefix(VERSION) + key, JSON.stringify(value))),
    remove: (key) => attempt(() => window[name].removeItem(prefix(VERSION) + key)),
    keys: () =>
      (attempt(() => Object.keys(window[name])) ?? [])
        .filter((key) => key.startsWith(prefix(VERSION)))
        .map((key) => key.slice(prefix(VERSION).length)),
  };
}

export const tab = shelf("sessionStorage");
export const preferences = shelf("localStorage");
export const outbox = shelf("localStorage", "unsent.");
