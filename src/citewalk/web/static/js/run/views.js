// The views of a run, in the order of their tabs. To add one, write views/NAME.js and name it here.
// It exports its `label` and a component `View`, which is given the RunStore as `run`. The paper
// that the address names opens over it, unless it exports `showsPaper` and does that itself.

const NAMES = ["papers", "map", "coverage"];

export const VIEWS = Object.fromEntries(
  await Promise.all(NAMES.map(async (name) => [name, await import(`./views/${name}.js`)])),
);
