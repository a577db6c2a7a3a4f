// Replaces the part of Emscripten's glue that would fail on shared memory.
/* global addToLibrary */
addToLibrary({
  $randomFill__deps: [],
  $randomFill: (view) => view.set(crypto.getRandomValues(new Uint8Array(view.length))),
});
