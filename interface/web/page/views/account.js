// Naming an account on Lichess or Chess.com, and fetching its games as if they were a dropped file.

import { stream } from "../api.js";
import { fill, h } from "../dom.js";
import { preferences } from "../storage.js";
import { button } from "../widgets.js";

const SITES = { lichess: "Lichess", chesscom: "Chess.com" };
const SITE_AND_NAME = /(?<site>lichess|chess\.?com)(?::|\S*?\/(?:@|member)\/)(?<name>[^/?]*)/i;

/** The site and the name, as last typed under `key`. `value()` also understands `lichess:NAME` and a profile's address. */
export function accountFields(key = "account") {
  const last = preferences.load(key) ?? {};
  const site = h(
    "select",
    { "aria-label": "Site" },
    Object.entries(SITES).map(([value, name]) => h("option", { value }, name)),
  );
  site.value = last.site in SITES ? last.site : "lichess";
  const name = h("input", {
    "aria-label": "Account name",
    placeholder: "Account",
    autocapitalize: "off",
    spellcheck: "false",
    maxlength: 200,
    value: last.name,
  });
  const value = () => {
    const typed = name.value.trim().match(SITE_AND_NAME)?.groups;
    if (typed) {
      site.value = typed.site.toLowerCase().replace(".", "");
      name.value = typed.name;
    }
    const account = { site: site.value, name: name.value.trim() };
    preferences.save(key, account);
    return account;
  };
  return { site, name, value };
}

/**
 * A row that fetches an account's newest `games`, and says meanwhile if the site makes it wait.
 *
 * `onfile(file, incomplete)` gets them, with a sentence for whatever is missing or stale.
 * `complain` gets the reason if there are none.
 */
export function accountBox(games, onfile, complain) {
  const { site, name, value } = accountFields();
  const fetchGames = async () => {
    const account = value();
    if (!account.name) return complain("Type the name of an account first.");
    fetcher.disabled = true;
    try {
      for await (const message of stream("accounts", { ...account, games }, undefined, "pgn")) {
        if (message.games) fill(fetcher, `${Math.min(message.games, games)}…`);
        fill(waiting, message.waiting);
        if (message.pgn) onfile(new File([message.pgn], message.name), message.incomplete);
      }
    } catch (error) {
      complain(error.message);
    }
    fill(waiting);
    fill(fetcher, "Fetch");
    fetcher.disabled = false;
  };
  const waiting = h("p.warning", { role: "status" });
  const fetcher = button("Fetch", null, fetchGames);
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    fetcher.click();
  });
  const label = `Or fetch an account’s newest ${games.toLocaleString("en")} games`;
  return h("div.field", h("span", label), h("div.row.account", site, name, fetcher), waiting);
}
