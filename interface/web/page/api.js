// Talking to the server, which alone knows the rules.

/** The server said no, and why. Any other failure may pass if tried again. */
export class Refusal extends Error {}

export const OUTAGE = "Cannot reach “annchess serve”.";

/** The server is away. The page says so in one place, and resumes by itself. */
export class Outage extends Error {}

function outage(error, signal) {
  if (signal?.aborted) return error;
  dispatchEvent(new Event("outage"));
  return new Outage(OUTAGE);
}

async function send(path, body, { signal, method = "POST" } = {}) {
  const raw = body === undefined || body instanceof Blob;
  const headers = { "Content-Type": raw ? "application/octet-stream" : "application/json" };
  let response;
  try {
    response = await fetch(`api/${path}`, {
      method,
      headers,
      signal,
      body: raw ? body : JSON.stringify(body),
    });
  } catch (error) {
    throw outage(error, signal);
  }
  if (response.ok) return response;
  if (response.status === 503) throw outage();
  const reason = (await response.json().catch(() => ({}))).error ?? `The server answered ${response.status}.`;
  throw response.status < 500 ? new Refusal(reason) : new Error(reason);
}

const asking = (method) => async (path, body, signal) =>
  (await send(path, body, { signal, method })).json().catch((error) => Promise.reject(outage(error, signal)));

export const [get, post, put, remove] = ["GET", "POST", "PUT", "DELETE"].map(asking);

/** Each line of a streamed answer as it arrives, up to the one that has the key `last`. */
export async function* stream(path, body, signal, last) {
  const reader = (await send(path, body, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  const read = () => reader.read().catch((error) => Promise.reject(outage(error, signal)));
  let rest = "";
  for (let part = await read(); !part.done; part = await read()) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.error) throw new Refusal(message.error);
      yield message;
      if (last in message) return;
    }
  }
  throw outage();
}

const POSITIONS_KEPT = 200;
const positions = new Map();

/** The legal moves and the outcome after `{ fen, moves }`. */
export function describe(request) {
  const key = JSON.stringify(request);
  if (!positions.has(key)) {
    if (positions.size >= POSITIONS_KEPT) positions.delete(positions.keys().next().value);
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
