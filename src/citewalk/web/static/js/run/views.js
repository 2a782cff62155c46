// The views of a run, in the order of their tabs. To add one, write views/NAME.js and name it here.
// It exports its `label` and a component `View`, which is given the RunStore as `run`. It may also
// export `applies(run)` and `count(run)` for its tab, and `showsPaper` if it does not want the
// paper that the address names to open over it.

const NAMES = ["papers", "screen", "conflicts", "map", "table", "review", "coverage"];

export const VIEWS = Object.fromEntries(
  await Promise.all(NAMES.map(async (name) => [name, await import(`./views/${name}.js`)])),
);
