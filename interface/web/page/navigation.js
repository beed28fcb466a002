// Keeps a slow answer from the server from pulling the person out of what they have opened since.

let pending;

/** Note that the person wants to open something in the view `destination`. Returns a test of whether they still do. */
export function setOut(destination) {
  const trip = { destination };
  pending = trip;
  return () => pending === trip;
}

/** Note that the person has opened something else. To open the destination's own `view` is only to wait there. */
export function moveOn(view) {
  if (!view || view !== pending?.destination) pending = undefined;
}
