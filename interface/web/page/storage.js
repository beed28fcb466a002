// What the browser remembers. Open games belong to their tab, so tabs never mix; preferences are shared.

const VERSION = 2;

// A browser may refuse storage or run out of it. The page then works on, and the server still keeps the games.
function attempt(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/**
 * JSON values by key, in `localStorage` or `sessionStorage`. Keys are stored behind the first of `prefixes`.
 * The others are those of earlier versions whose values have the same form.
 */
function shelf(storageName, ...prefixes) {
  const [prefix] = prefixes;
  const load = (key) => {
    const texts = prefixes.map((each) => window[storageName].getItem(each + key));
    return JSON.parse(texts.find((text) => text !== null) ?? "null");
  };
  const keys = () =>
    Object.keys(window[storageName])
      .filter((key) => key.startsWith(prefix))
      .map((key) => key.slice(prefix.length));
  return {
    load: (key) => attempt(() => load(key)),
    save: (key, value) => attempt(() => window[storageName].setItem(prefix + key, JSON.stringify(value))),
    remove: (key) => attempt(() => window[storageName].removeItem(prefix + key)),
    keys: () => attempt(keys) ?? [],
  };
}

export const tab = shelf("sessionStorage", `annchess.${VERSION}.`);
export const preferences = shelf("localStorage", `annchess.${VERSION}.`, "annchess.1.");
export const outbox = shelf("localStorage", `annchess.${VERSION}.unsent.`);
export const unsentAnswers = shelf("localStorage", `annchess.${VERSION}.answers.`);
