// Prediction, step for step as in predict/routing.py and predict/probabilities.py.
// A case maps each attribute's index to its encoded value, which is NaN if unknown.
"use strict";

/** Pairs of a class and its value, from one node's row of a tree's counts or answers. */
function byClass({ start, label, value }, node) {
  return label.slice(start[node], start[node + 1]).map((each, at) => [each, value[start[node] + at]]);
}

class FittedTree {
  constructor(arrays) {
    Object.assign(this, arrays);
    const number = (value) => Number(value ?? NaN);
    this.threshold = arrays.threshold.map(number);
    this.softBounds = arrays.softBounds.map(number);
    this.parent = new Int32Array(this.attribute.length).fill(NONE);
    this.weight = new Float64Array(this.attribute.length);
    this.firstChild.forEach((first, node) => {
      this.parent.fill(node, first, first + this.nBranches[node]);
      for (const [, count] of byClass(this.counts, node)) this.weight[node] += count;
    });
    const below = new Float64Array(this.weight.length);
    this.parent.forEach((parent, node) => node && (below[parent] += this.weight[node]));
    this.share = this.weight.map((weight, node) => (node ? weight / below[this.parent[node]] : 1));
  }

  /** NONE if the case is to be divided among all the branches. */
  branchOf(node, value) {
    let branch = value;
    if (Number.isNaN(value)) branch = NONE;
    else if (!Number.isNaN(this.threshold[node])) branch = value > this.threshold[node] ? 1 : 0;
    else if (this.groupStart[node] !== NONE) branch = this.groupOf(this.groupStart[node], value);
    return branch === NONE ? this.unknownBranch[node] : branch;
  }

  /** A table starts with its number of listed values, of all values, and the others' branch. */
  groupOf(start, value) {
    const table = this.groupBranch, nListed = table[start], first = start + 3;
    if (nListed === table[start + 1]) return table[first + value];
    const index = table.slice(first + nListed, first + 2 * nListed).indexOf(value);
    return index < 0 ? table[start + 2] : table[first + index];
  }

  /** The part of a value that takes the first branch, or NaN if the test is not soft. */
  shareBelow(node, value) {
    const lower = this.softBounds[2 * node], upper = this.softBounds[2 * node + 1];
    const threshold = this.threshold[node];
    if (Number.isNaN(value + lower)) return NaN;
    if (value <= lower) return 1;
    if (value <= threshold) return 1 - (0.5 * (value - lower)) / (threshold - lower);
    return value < upper ? 0.5 - (0.5 * (value - threshold)) / (upper - threshold) : 0;
  }

  /** The part of a case with this value that takes each branch. */
  parts(node, value) {
    const first = this.firstChild[node], shares = this.share.subarray(first, first + this.nBranches[node]);
    const taken = this.branchOf(node, value), below = this.shareBelow(node, value);
    if (taken === NONE) return shares;
    return Number.isNaN(below) ? shares.map((_, branch) => (branch === taken ? 1 : 0)) : [below, 1 - below];
  }

  /** Every node that a case reaches, depth first, with its weight there and whether it divides. */
  route(values) {
    const visits = [];
    const stack = [{ node: 0, weight: 1 }];
    while (stack.length) {
      const visit = stack.pop();
      const { node, weight } = visit;
      visits.push(visit);
      if (this.attribute[node] === NONE) continue;
      const value = values.get(this.attribute[node]), parts = this.parts(node, value);
      visit.divided = this.branchOf(node, value) === NONE;
      for (let branch = parts.length - 1; branch >= 0; branch--) {
        if (weight * parts[branch] > 0) stack.push({ node: this.firstChild[node] + branch, weight: weight * parts[branch] });
      }
    }
    return visits;
  }
}

const trees = (data.trees ?? []).map((arrays) => new FittedTree(arrays));

function holds({ attribute, above, upTo, values: codes, orUnknown }, values) {
  const value = values.get(attribute);
  if (Number.isNaN(value)) return orUnknown;
  if (codes) return codes.includes(value);
  return (above === null || value > Number(above)) && (upTo === null || value <= Number(upTo));
}

/** The first best class by probability or, with costs, by lowest expected cost. */
function decide(probabilities) {
  const cost = (answer) => probabilities.reduce((sum, p, actual) => sum + p * data.costs[actual][answer], 0);
  const scores = data.costs ? probabilities.map((_, answer) => -cost(answer)) : probabilities;
  return scores.reduce((best, score, label) => (score > scores[best] + data.tie ? label : best), 0);
}

/** The class and probabilities, with the deciding rule's index or the visits of all the trees. */
function predict(values) {
  if (data.rules) {
    const rule = data.rules.findIndex(({ conditions }) => conditions.every((each) => holds(each, values)));
    const { probabilities } = data.rules[rule];
    return { label: decide(probabilities), probabilities, rule };
  }
  const probabilities = data.classes.map(() => 0);
  const routes = trees.map((tree) => tree.route(values));
  trees.forEach((tree, at) => {
    for (const { node, weight } of routes[at]) {
      // Only a leaf has an answer.
      for (const [label, share] of byClass(tree.answers, node)) probabilities[label] += tree.vote * weight * share;
    }
  });
  return { label: decide(probabilities), probabilities, routes };
}
