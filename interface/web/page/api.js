// Talking to the server, which alone knows the rules.

import { acceptToken, currentToken, rejectToken } from "./token.js";

export const OUTAGE = "Cannot reach “annchess serve”.";
export const LOCKED = "Open the address that “annchess serve” printed.";

/** The server said no, and why. Any other failure may pass if tried again. */
export class Refusal extends Error {}

/** The player who was asked has been renamed or deleted, or has gone with a restart. Each view shows that itself. */
export class PlayerGone extends Refusal {}

/** The server is away. The page says so in one place, and resumes by itself. */
export class Outage extends Error {}

/** The server wants a token that this browser lacks. As in any outage, unsent changes wait. */
export class Locked extends Outage {}

/** Tell the page of an outage, and return it to be thrown. */
function announced(outage) {
  dispatchEvent(new CustomEvent("outage", { detail: outage }));
  return outage;
}

/** Wait for a step of a request. Unless `signal` called the request off, a failure is an outage. */
async function overNetwork(step, signal) {
  try {
    return await step;
  } catch (error) {
    if (signal?.aborted) throw error;
    throw announced(new Outage(OUTAGE));
  }
}

/** The error to throw for a response whose status is not a success. */
async function failureOf(response) {
  const { status, headers } = response;
  if (status === 401) return announced(new Locked(LOCKED));
  if (status === 503) return announced(new Outage(OUTAGE));
  if (status === 413) return new Refusal(`That is larger than the limit of ${headers.get("X-Limit-Megabytes")} MB.`);
  const { error, gone } = await response.json().catch(() => ({}));
  const reason = error ?? `The server answered ${status}.`;
  if (gone) return new PlayerGone(reason);
  return status < 500 ? new Refusal(reason) : new Error(reason);
}

/** Send a Blob as it is and any other body as JSON. Resolves to the response, if that is a success. */
async function send(method, path, body, signal) {
  const raw = body === undefined || body instanceof Blob;
  const token = currentToken();
  const options = {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${token}`,
      "Content-Type": raw ? "application/octet-stream" : "application/json",
    },
    body: raw ? body : JSON.stringify(body),
  };
  const response = await overNetwork(fetch(`api/${path}`, options), signal);
  if (response.status === 401 && rejectToken(token)) return send(method, path, body, signal);
  if (response.headers.has("X-Token")) acceptToken(response.headers.get("X-Token"));
  if (!response.ok) throw await failureOf(response);
  return response;
}

/** Resolves to the JSON with which the server answers a request. */
async function ask(method, path, body, signal) {
  const response = await send(method, path, body, signal);
  return overNetwork(response.json(), signal);
}

export const get = (path) => ask("GET", path);
export const post = (path, body, signal) => ask("POST", path, body, signal);
export const put = (path, body) => ask("PUT", path, body);
export const remove = (path) => ask("DELETE", path);

/** Each line of a streamed answer as it arrives, up to the one that has the key `lastKey`. */
export async function* stream(path, body, signal, lastKey) {
  const response = await send("POST", path, body, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  while (true) {
    const { done, value } = await overNetwork(reader.read(), signal);
    if (done) throw announced(new Outage(OUTAGE));
    const lines = (unfinishedLine + value).split("\n");
    unfinishedLine = lines.pop();
    for (const line of lines) {
      const message = JSON.parse(line);
      if (message.error) throw new Refusal(message.error);
      yield message;
      if (lastKey in message) return;
    }
  }
}

const POSITIONS_KEPT = 200;
const positions = new Map();

/** The legal moves and the outcome after `{ fen, moves }`. */
export function describe(request) {
  const key = JSON.stringify(request);
  if (!positions.has(key)) {
    const [oldest] = positions.keys();
    if (positions.size >= POSITIONS_KEPT) positions.delete(oldest);
    positions.set(key, post("position", request));
    positions.get(key).catch(() => positions.delete(key));
  }
  return positions.get(key);
}

/** Run `task` one at a time. Calls made meanwhile become one more run, so a slider never builds a queue. */
export function coalesced(task) {
  let running = false;
  let again = false;
  return async () => {
    again = true;
    if (running) return;
    running = true;
    try {
      while (again) {
        again = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
