// The results of cards, which the server schedules. An answer waits in the browser until the server has it.

import { Outage, post, Refusal } from "../api.js";
import { unsentAnswers } from "../storage.js";
import { report } from "../toast.js";

/** Answers by key. `unsentAnswers` holds the same, and outlasts the tab. */
const unsent = new Map();
let sending = Promise.resolve();

/** Send one answer, and forget it once the server has recorded or refused it. It counts each only once. */
async function send(key, { deck, given, ...answer }) {
  try {
    await post(`decks/${deck}`, { ...answer, seconds_ago: Math.max(Date.now() - given, 0) / 1000 });
  } catch (error) {
    if (error instanceof Outage) return;
    report(error);
    if (!(error instanceof Refusal)) return;
  }
  unsent.delete(key);
  unsentAnswers.remove(key);
}

export const answers = {
  /** `answer` has the `deck`, the `card`, its `attempts` so far, the `theme`, and whether it was `solved`. */
  keep(answer) {
    const key = [answer.deck, answer.card, answer.attempts].join(".");
    if (!unsent.has(key) && !unsentAnswers.load(key)) {
      unsent.set(key, { ...answer, given: Date.now() });
      unsentAnswers.save(key, unsent.get(key));
    }
    return this.catchUp();
  },

  /** Send what any tab has left unsent, after any sending that is under way. */
  catchUp() {
    for (const key of unsentAnswers.keys()) {
      const answer = unsentAnswers.load(key);
      if (answer) unsent.set(key, answer);
    }
    sending = sending.then(async () => {
      for (const [key, answer] of [...unsent]) await send(key, answer);
    });
    return sending;
  },
};
