// Keeps in touch with the server: says when it is away, and sends "resume" when it is back or was restarted.

import { coalesced, OUTAGE } from "./api.js";
import { fill } from "./dom.js";
import { roster } from "./roster.js";

const [USUAL_MS, AWAY_MS] = [2000, 500];

export function watchServer() {
  const banner = document.getElementById("outage");
  let { server } = roster;
  let timer;

  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(check, banner.hidden ? USUAL_MS : AWAY_MS);
  };
  const recover = () => {
    server = roster.server;
    fill(banner).hidden = true;
    for (const problem of document.querySelectorAll(".problem")) {
      if (problem.textContent.includes(OUTAGE)) fill(problem);
    }
    dispatchEvent(new Event("resume"));
  };
  const check = coalesced(async () => {
    if (document.hidden && banner.hidden) return;
    const answered = await roster.refresh().then(
      () => true,
      () => false,
    );
    if (answered && (!banner.hidden || server !== roster.server)) recover();
    wait();
  });

  addEventListener("outage", () => {
    if (!banner.hidden) return;
    fill(banner, `${OUTAGE} Your work is kept, and goes on when it is back.`).hidden = false;
    wait();
  });
  document.addEventListener("visibilitychange", check);
  wait();
}
