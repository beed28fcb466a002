// Keeps a slow answer from the server from pulling the person out of a view that they have opened since.

let latest = 0;

/** Note that the person wants to open something. Returns a function that says whether they still do. */
export function setOut() {
  const number = ++latest;
  return () => number === latest;
}
