// Naming an account on Lichess or Chess.com, and fetching its games as if they were a dropped file.

import { stream } from "../api.js";
import { fill, h } from "../dom.js";
import { preferences } from "../storage.js";
import { notify } from "../toast.js";
import { button } from "../widgets.js";

const SITES = { lichess: "Lichess", chesscom: "Chess.com" };

/** The site and the name, as last typed. `value()` also understands `lichess:NAME` and a profile's address. */
export function accountFields() {
  const last = preferences.load("account") ?? {};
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
    const [, where, who] = name.value.trim().match(/(lichess|chess\.?com)(?::|\S*?\/(?:@|member)\/)([^/?]*)/i) ?? [];
    if (where) [site.value, name.value] = [where.toLowerCase().replace(".", ""), who];
    const account = { site: site.value, name: name.value.trim() };
    preferences.save("account", account);
    return account;
  };
  return { site, name, value };
}

/** A row that hands the newest `games` to `onfile`, or the reason why not to `complain`. */
export function accountBox(games, onfile, complain) {
  const { site, name, value } = accountFields();
  const fetchGames = async () => {
    const account = value();
    if (!account.name) return complain("Type the name of an account first.");
    fetcher.disabled = true;
    try {
      for await (const message of stream("accounts", { ...account, games }, undefined, "pgn")) {
        if (message.games) fill(fetcher, `${Math.min(message.games, games)}…`);
        if (message.warning) notify(message.warning);
        if (message.pgn) onfile(new File([message.pgn], message.name));
      }
    } catch (error) {
      complain(error.message);
    }
    fill(fetcher, "Fetch").disabled = false;
  };
  const fetcher = button("Fetch", null, fetchGames);
  name.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    fetcher.click();
  });
  const label = `Or fetch an account’s newest ${games.toLocaleString("en")} games`;
  return h("div.field", h("span", label), h("div.row.account", site, name, fetcher));
}
