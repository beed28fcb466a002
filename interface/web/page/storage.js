// What the browser remembers. Games belong to their tab, so tabs never mix; preferences are shared.

const VERSION = 1;

// A browser may refuse storage or run out of it. The page then works on and only forgets.
const shelf = (name) => ({
  load(key) {
    try {
      return JSON.parse(window[name].getItem(`annchess.${VERSION}.${key}`));
    } catch {
      return null;
    }
  },
  save(key, value) {
    try {
      window[name].setItem(`annchess.${VERSION}.${key}`, JSON.stringify(value));
    } catch {}
  },
});

export const tab = shelf("sessionStorage");
export const preferences = shelf("localStorage");
