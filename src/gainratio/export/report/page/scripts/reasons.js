// Each column's exact Shapley value for a class's probability, as in predict/contributions.py.
"use strict";

/** The probability before anything is known, and by attribute, what the case's value adds to it. */
function contributions(values, label) {
  const found = { baseline: 0, byAttribute: new Map() };
  for (const tree of trees) {
    for (const { node, factors } of pathsToLeaves(tree, values)) {
      const share = byClass(tree.answers, node).find(([each]) => each === label)?.[1];
      if (share) addLeaf(found, tree.vote * share, factors);
    }
  }
  return found;
}

/** Each attribute on a path has a factor: the part that passes with its value, and without it. */
function* pathsToLeaves(tree, values) {
  const stack = [{ node: 0, factors: [] }];
  while (stack.length) {
    const path = stack.pop(), { node, factors } = path, attribute = tree.attribute[node];
    if (attribute === NONE) {
      yield path;
      continue;
    }
    const before = factors.find((each) => each.attribute === attribute) ?? { present: 1, absent: 1 };
    const others = factors.filter((each) => each !== before);
    tree.parts(node, values.get(attribute)).forEach((part, branch) => {
      const child = tree.firstChild[node] + branch;
      const present = before.present * part, absent = before.absent * tree.share[child];
      if (present || absent) stack.push({ node: child, factors: [...others, { attribute, present, absent }] });
    });
  }
}

/** The mean over all orders of the columns is a polynomial's integral, which the quadrature gets exactly. */
function addLeaf(found, probability, factors) {
  found.baseline += factors.reduce((product, { absent }) => product * absent, probability);
  const gains = factors.map(() => 0);
  for (const [point, weight] of data.quadrature) {
    const mixes = factors.map(({ present, absent }) => point * present + (1 - point) * absent);
    const whole = mixes.reduce((product, mix) => product * mix, weight * probability);
    factors.forEach(({ present, absent }, at) => (gains[at] += whole && (whole * (present - absent)) / mixes[at]));
  }
  factors.forEach(({ attribute }, at) => found.byAttribute.set(attribute, (found.byAttribute.get(attribute) ?? 0) + gains[at]));
}

/** Pairs of an attribute and its contribution, for those that speak for the class, the strongest first. */
function reasonsAmong({ byAttribute }) {
  const rounded = (gain) => Math.round(gain / data.tie);
  return [...byAttribute].filter(([, gain]) => rounded(gain) > 0).sort(([a, x], [b, y]) => rounded(y) - rounded(x) || a - b);
}
