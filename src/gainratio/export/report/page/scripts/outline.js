// The tree as cards: which are open, and where each one goes.
"use strict";

const CARD_WIDTH = 200, COLUMN_GAP = 40, ROW_GAP = 8, COUSIN_GAP = 16, LINE_HEIGHT = 17, MARGIN = 20, KNOB_ROOM = 30;
/** In a tree of many cards, a test with less than this part of the cases starts folded. */
const MANY_CARDS = 50, NOTABLE_PART = 0.02;

class Outline {
  constructor(tree, { node, parent, label, leaves, share, size, risk, wording, wordings, rests }) {
    this.tree = tree;
    this.ofNode = new Map();
    this.cards = node.map((at, id) => ({
      id,
      node: at,
      label: label[id],
      leaves: leaves[id],
      share: share[id],
      size: size[id],
      risk: risk[id],
      weight: tree.weight[at],
      ...wordings[wording[id]],
      children: [],
    }));
    this.root = this.cards[0];
    for (const card of this.cards) {
      this.ofNode.set(card.node, card);
      card.parent = this.cards[parent[card.id]];
      card.parent?.children.push(card);
    }
    for (const rest of rests) this.#addRest(rest);
  }

  /** A wide test has one more card, which stands for its lighter branches until it is opened. */
  #addRest({ nodes, ...text }) {
    const members = nodes.map((node) => this.ofNode.get(node)), { parent } = members[0];
    const total = (key) => members.reduce((sum, card) => sum + card[key], 0);
    parent.rest = { ...text, id: `rest-${parent.id}`, parent, label: NONE, leaves: total("leaves"), weight: total("weight"), children: [], members };
    for (const card of members) card.within = parent.rest;
  }

  /** Opens the root, and then the heaviest tests for as long as they fit. */
  openWithin(width, height) {
    this.foldAll();
    this.root.open = this.folds(this.root);
    this.arrange();
    height = Math.max(height, this.height);
    const leastWeight = this.cards.length > MANY_CARDS ? NOTABLE_PART * this.root.weight : 0;
    const waiting = [...this.root.branches];
    while (waiting.length) {
      const card = waiting.sort((a, b) => a.weight - b.weight).pop();
      if (!card.children.length || card.weight < leastWeight) continue;
      card.open = true;
      this.arrange();
      card.open = this.width <= width && this.height <= height;
      if (card.open) waiting.push(...card.branches);
    }
    this.arrange();
  }

  foldAll() {
    for (const card of this.cards) this.setOpen(card, false);
  }

  setOpen(card, open) {
    card.open = open;
    if (card.rest) card.rest.open = false;
  }

  /** All of a test's empty branches share a card. */
  cardOf(node) {
    return this.ofNode.get(node) ?? this.ofNode.get(this.tree.parent[node]).children.at(-1);
  }

  /** Pairs of a class and its weight. */
  counts(card) {
    const sums = new Map();
    for (const { node } of card.members ?? [card]) {
      for (const [label, count] of byClass(this.tree.counts, node)) sums.set(label, (sums.get(label) ?? 0) + count);
    }
    return [...sums].sort(([a], [b]) => a - b);
  }

  folds(card) {
    return card.children.length > 0 || "members" in card;
  }

  shownChildren(card) {
    if (!card.open) return [];
    if (!card.rest || card.rest.open) return card.children;
    const main = card.children.filter((child) => !child.within);
    return [...main.filter((child) => child.weight), card.rest, ...main.filter((child) => !child.weight)];
  }

  /** Opens whatever hides a card. */
  reveal(card) {
    for (let step = card; step; step = step.parent) {
      for (const cover of [step.parent, step.within]) if (cover) cover.open = true;
    }
  }

  /** A column for each depth, with each parent amid its children. */
  arrange() {
    this.shown = [];
    this.depth = 0;
    const stack = [Object.assign(this.root, { depth: 0, position: 1 })];
    while (stack.length) {
      const card = stack.pop();
      card.index = this.shown.push(card) - 1;
      card.branches = this.shownChildren(card);
      card.x = MARGIN + card.depth * (CARD_WIDTH + COLUMN_GAP);
      card.height = LINE_HEIGHT * (card.lines.length + (data.classes[card.label]?.lines.length ?? 0) + 1 + card.notes.length) + 11;
      this.depth = Math.max(this.depth, card.depth);
      for (let at = card.branches.length; at > 0; at--) {
        stack.push(Object.assign(card.branches[at - 1], { depth: card.depth + 1, position: at }));
      }
    }
    const { tops, bottoms } = this.#pack();
    this.root.y = MARGIN - tops.reduce((a, b) => Math.min(a, b));
    for (const card of this.shown) for (const child of card.branches) child.y = card.y + child.drop;
    const knobs = this.shown.some((card) => card.depth === this.depth && this.folds(card));
    this.width = 2 * MARGIN + this.depth * (CARD_WIDTH + COLUMN_GAP) + CARD_WIDTH + (knobs ? KNOB_ROOM : 0);
    this.height = this.root.y + bottoms.reduce((a, b) => Math.max(a, b)) + MARGIN;
  }

  /**
   * Sets each card's drop below its parent, so that a subtree just clears those above it, as
   * picture/svg.py does. A contour is a subtree's top and bottom in each of its columns.
   */
  #pack() {
    const contours = [];
    for (const card of [...this.shown].reverse()) {
      const tops = [], bottoms = [];
      for (const child of card.branches) {
        const own = contours.pop();
        const shared = bottoms.slice(0, own.tops.length);
        child.drop = shared.reduce((drop, bottom, at) => Math.max(drop, bottom + (at ? COUSIN_GAP : ROW_GAP) - own.tops[at]), 0);
        own.tops.forEach((top, at) => {
          tops[at] ??= top + child.drop;
          bottoms[at] = own.bottoms[at] + child.drop;
        });
      }
      const middle = card.branches.at(-1)?.drop / 2;
      for (const child of card.branches) child.drop -= middle;
      const headed = (edge, edges) => [edge].concat(edges.map((each) => each - middle));
      contours.push({ tops: headed(-card.height / 2, tops), bottoms: headed(card.height / 2, bottoms) });
    }
    return contours[0];
  }

  isShown(card) {
    return this.shown[card.index] === card;
  }
}
