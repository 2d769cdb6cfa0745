// The tree as cards: which are open, and where each one goes.
"use strict";

const CARD_WIDTH = 200, COLUMN_GAP = 40, ROW_GAP = 9, LINE_HEIGHT = 17, MARGIN = 20, KNOB_ROOM = 84;

class Outline {
  constructor(tree, { node, parent, label, leaves, wording, wordings, minor }) {
    this.tree = tree;
    this.ofNode = new Map();
    this.cards = node.map((at, id) => ({
      id,
      node: at,
      label: label[id],
      leaves: leaves[id],
      weight: tree.weight[at],
      ...wordings[wording[id]],
      children: [],
    }));
    this.root = this.cards[0];
    const folded = new Set(minor);
    for (const card of this.cards) {
      this.ofNode.set(card.node, card);
      card.parent = this.cards[parent[card.id]];
      card.parent?.children.push(card);
      if (folded.has(card.node)) this.#addToRest(card);
    }
  }

  /** A wide test has one more card, which stands for its lighter branches until it is opened. */
  #addToRest(card) {
    const { parent } = card;
    const rest = (parent.rest ??= { id: `rest-${parent.id}`, parent, label: NONE, leaves: 0, weight: 0, notes: [], children: [], members: [] });
    rest.members.push(card);
    rest.leaves += card.leaves;
    rest.weight += card.weight;
    rest.text = `${amount(rest.members.length)} more branches`;
    rest.lines = [rest.text];
    card.within = rest;
  }

  /** Opens the root, and then the heaviest tests for as long as they fit. */
  openWithin(width, height) {
    for (const card of this.cards) this.setOpen(card, card === this.root && this.folds(card));
    this.arrange();
    height = Math.max(height, this.height);
    const waiting = [...this.root.branches];
    while (waiting.length) {
      const card = waiting.sort((a, b) => a.weight - b.weight).pop();
      if (!card.children.length) continue;
      card.open = true;
      this.arrange();
      card.open = this.width <= width && this.height <= height;
      if (card.open) waiting.push(...card.branches);
    }
    this.arrange();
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
      for (const [label, count] of this.tree.counts(node)) sums.set(label, (sums.get(label) ?? 0) + count);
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

  /** Opens whatever hides a card, and returns what it opened. */
  reveal(card) {
    const opened = [];
    for (let step = card; step; step = step.parent) {
      for (const cover of [step.parent, step.within]) {
        if (cover && !cover.open) opened.push(Object.assign(cover, { open: true }));
      }
    }
    return opened;
  }

  /**
   * A column for each depth, a row for each card without children, and a parent amid its own.
   * Rows grow where a tall parent would jut out of them.
   */
  arrange() {
    this.shown = [];
    let bottom = MARGIN, deepest = 0;
    const stack = [Object.assign(this.root, { depth: 0, position: 1 })];
    while (stack.length) {
      const card = stack.pop();
      card.place = this.shown.push(card) - 1;
      card.branches = this.shownChildren(card);
      card.x = MARGIN + card.depth * (CARD_WIDTH + COLUMN_GAP);
      card.height = LINE_HEIGHT * (card.lines.length + (card.label !== NONE) + 1 + card.notes.length) + 11;
      deepest = Math.max(deepest, card.depth);
      card.room = Math.max(card.height, card.parent ? card.parent.room / Math.min(2, card.parent.branches.length) : 0);
      if (!card.branches.length) {
        card.y = bottom + card.room / 2;
        bottom += card.room + ROW_GAP;
      }
      for (let at = card.branches.length; at > 0; at--) {
        stack.push(Object.assign(card.branches[at - 1], { depth: card.depth + 1, position: at }));
      }
    }
    for (const card of [...this.shown].reverse()) {
      if (card.branches.length) card.y = (card.branches[0].y + card.branches.at(-1).y) / 2;
    }
    const knobs = this.shown.some((card) => card.depth === deepest && this.folds(card));
    this.depth = deepest;
    this.width = 2 * MARGIN + deepest * (CARD_WIDTH + COLUMN_GAP) + CARD_WIDTH + (knobs ? KNOB_ROOM : 0);
    this.height = bottom - ROW_GAP + MARGIN;
  }

  isShown(card) {
    return this.shown[card.place] === card;
  }
}
