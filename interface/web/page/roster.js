// The players that the server offers, and its limits.

import { get, Refusal } from "./api.js";

export const roster = {
  players: [],

  async refresh() {
    Object.assign(this, await get("players"));
  },

  /** The player with this id, or the usual opponent if it is no longer offered. */
  find(id) {
    const withId = (wanted) => this.players.find((player) => player.id === wanted);
    return withId(id) ?? withId(this.opponent);
  },

  /** Browsers hide the server's answer when it cuts an upload short, so say it before sending. */
  requireSmall(file) {
    if (file.size > this.upload_megabytes * 1e6) {
      throw new Refusal(
        `${file.name ?? "The text"} is larger than the limit of ${this.upload_megabytes} MB.`,
      );
    }
  },
};
