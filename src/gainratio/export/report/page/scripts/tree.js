// The tree on the page: folding, moving about by mouse and keyboard, and lighting up a path.
"use strict";

const ZOOM_STEP = 1.25, READABLE_ZOOM = 0.78, PHONE_ZOOM = 0.95, PHONE_WIDTH = 600;
/** The first view may take this much room, even if a phone has to pan to see it all. */
const LEAST_WIDTH = 820, LEAST_HEIGHT = 720;
/** Above this many cards, only those in sight are drawn. */
const DRAWN_AT_ONCE = 300;
/** From afar, more cards than this would be specks, and an even sample of them is drawn. */
const MOST_BOXES = 2000;
/** How many cards before the end of a case's path are brought into sight, if there is room. */
const PATH_IN_SIGHT = 6;

/** A card with its knob and a margin. */
const roomOf = ({ x, y, height }) => ({ left: x - MARGIN, top: y - height / 2 - MARGIN, right: x + CARD_WIDTH + KNOB_ROOM, bottom: y + height / 2 + MARGIN });

class TreeView {
  matches = new Set();
  #flows = new Map();
  #fitsWhole = false;
  #isDrawnFromAfar = false;

  constructor(outline, frame) {
    Object.assign(this, { outline, frame, selected: outline.root });
    this.viewport = new Viewport(frame, byId("extent"), byId("canvas"), () => this.#moved());
    frame.addEventListener("click", (event) => this.#click(event));
    frame.addEventListener("keydown", (event) => this.#press(event));
    this.reset();
  }

  /** The window is let grow as far as it may, filled, and then shrunk to what it holds. */
  reset() {
    const { outline, frame } = this;
    this.selected = outline.root;
    frame.style.setProperty("--wanted-height", "100vh");
    byId("selected").replaceChildren(...drawDetails(outline, outline.root));
    outline.openWithin(Math.max(LEAST_WIDTH, frame.offsetWidth / READABLE_ZOOM), Math.max(LEAST_HEIGHT, frame.offsetHeight / READABLE_ZOOM));
    this.#fitsWhole = outline.shown.length === outline.cards.length;
    if (this.#fitsWhole) frame.style.setProperty("--wanted-height", `${outline.height + 2}px`);
    this.#rearrange();
    this.fit(frame.offsetWidth < PHONE_WIDTH ? PHONE_ZOOM : READABLE_ZOOM);
  }

  fit(leastZoom = 0) {
    this.viewport.zoomTo(Math.max(leastZoom, this.viewport.fittingZoom));
    this.viewport.moveTo(0, this.outline.root.y - this.viewport.sight.height / 2);
  }

  /** Zooms about the selected card if it is in sight, and else about the middle. */
  zoomBy(factor) {
    const { viewport, selected } = this, { left, top, width, height } = viewport.sight;
    const across = (selected.x + CARD_WIDTH / 2 - left) / width, down = (selected.y - top) / height;
    if (Math.min(across, down) < 0 || Math.max(across, down) > 1) return viewport.zoomTo(viewport.zoom * factor);
    viewport.zoomTo(viewport.zoom * factor, across, down);
    viewport.show(roomOf(selected));
  }

  /** Scrolls a column to the right. */
  goFurther() {
    this.frame.scrollBy({ left: (CARD_WIDTH + COLUMN_GAP) * this.viewport.zoom, behavior: "smooth" });
  }

  #moved() {
    const { outline, viewport } = this;
    byId("further").hidden = viewport.sight.right > outline.width - MARGIN - KNOB_ROOM / 2;
    if (outline.shown.length > DRAWN_AT_ONCE || this.#isDrawnFromAfar !== viewport.zoom < LEAST_ZOOM) this.draw();
  }

  /** The anchor stays where it is on the screen, as far as scrolling allows. */
  #rearrange(anchor = this.selected) {
    const { outline, viewport } = this;
    const { left, top } = viewport.sight, before = anchor.y;
    outline.arrange();
    while (!outline.isShown(this.selected)) this.selected = this.selected.parent;
    viewport.resize(outline.width, outline.height);
    viewport.moveTo(left, top + anchor.y - before);
    const folded = outline.shown.reduce((sum, card) => sum + (outline.folds(card) && !card.open ? card.leaves : 0), 0);
    byId("folded").textContent = folded ? `${amount(folded)} of ${amount(outline.root.leaves)} leaves are folded away.` : "";
    byId("selected").replaceChildren(...drawDetails(outline, this.selected));
    this.draw();
  }

  draw() {
    const { outline, selected } = this;
    const { left, top, right, bottom } = this.viewport.sight;
    const near = (x, y, otherY) =>
      outline.shown.length <= DRAWN_AT_ONCE ||
      (x > left - 2 * CARD_WIDTH && x < right + CARD_WIDTH && Math.max(y, otherY) > top - CARD_WIDTH && Math.min(y, otherY) < bottom + CARD_WIDTH);
    const isAfar = (this.#isDrawnFromAfar = this.viewport.zoom < LEAST_ZOOM);
    const stride = isAfar ? Math.ceil(outline.shown.filter(({ x, y }) => near(x, y, y)).length / MOST_BOXES) : 1;
    const cards = [], edges = [], litEdges = [];
    for (const card of outline.shown) {
      if (card.index % stride && card !== selected) continue;
      const flow = this.#flows.get(card);
      if (card.parent && near(card.x, card.y, card.parent.y)) {
        edges.push(drawEdge(card, card.weight / outline.root.weight, card.weight ? "" : "empty"));
        if (flow) litEdges.push(drawEdge(card, flow / 4, "lit"));
      }
      if (card !== selected && !near(card.x, card.y, card.y)) continue;
      const drawn = isAfar ? drawBox(outline, card) : drawCard(outline, card, flow);
      drawn.setAttribute("aria-selected", card === selected);
      drawn.classList.toggle("first", card === outline.root);
      drawn.classList.toggle("match", this.matches.has(card));
      cards.push(drawn);
    }
    this.frame.classList.toggle("afar", isAfar);
    byId("edges").replaceChildren(...edges, ...litEdges);
    byId("cards").replaceChildren(...cards);
    this.frame.setAttribute("aria-activedescendant", `card-${selected.id}`);
  }

  select(card) {
    if (!card) return;
    this.outline.reveal(card);
    this.selected = card;
    if (this.viewport.zoom < LEAST_ZOOM) this.viewport.zoomTo(READABLE_ZOOM);
    this.#rearrange();
    this.#show(card);
    this.#scrollPage();
  }

  /** Scrolls to a card, and to as much of its branches as there is room for. */
  #show(card) {
    for (const each of [...card.branches.slice(-1), ...card.branches.slice(0, 1), card]) this.viewport.show(roomOf(each));
  }

  /** The tree's window may itself reach beyond the browser's. */
  #scrollPage() {
    byId(`card-${this.selected.id}`).scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** Selects a card that may be far away, and puts it near the top, where the search field is. */
  jumpTo(card) {
    const { scrollX, scrollY } = window;
    this.select(card);
    const { left, height } = this.viewport.sight;
    this.viewport.moveTo(left, card.y - height / 4);
    window.scrollTo(scrollX, scrollY);
    this.#scrollPage();
  }

  toggle(card) {
    if (!this.outline.folds(card)) return this.select(card);
    this.outline.setOpen(card, !card.open);
    this.select(card.members?.[0] ?? card);
  }

  unfold(cards) {
    for (const card of cards) card.open = this.outline.folds(card);
    this.#rearrange();
  }

  foldLevel() {
    const { outline } = this;
    for (const card of outline.shown) if (card.depth === outline.depth - 1) outline.setOpen(card, false);
    this.#rearrange(outline.root);
    this.#show(this.selected);
  }

  /** Lights every card that a case reaches, and unfolds its path as far as known values lead. */
  light(answer) {
    const { outline } = this;
    if (!answer && !this.#flows.size) return;
    this.#flows = new Map();
    this.frame.classList.toggle("consulted", Boolean(answer));
    if (!answer) return this.reset();
    const [visits] = answer.routes;
    const divided = new Set();
    for (const visit of visits) {
      const card = outline.cardOf(visit.node);
      for (const each of [card, card.within]) if (each) this.#flows.set(each, (this.#flows.get(each) ?? 0) + visit.weight);
      if (visit.divided) divided.add(card);
    }
    const path = [outline.root];
    const flow = (card) => this.#flows.get(card) ?? 0;
    for (let card = outline.root; card.children.length && !divided.has(card); path.push(card)) {
      card = card.children.reduce((a, b) => (flow(b) > flow(a) ? b : a)); // a soft threshold sends to both
    }
    const end = path.at(-1);
    if (!this.#fitsWhole) outline.foldAll();
    outline.reveal(end);
    end.open = outline.folds(end);
    this.selected = end;
    this.#rearrange(outline.root);
    for (const card of path.slice(-PATH_IN_SIGHT)) this.#show(card);
  }

  #click({ target, detail: clicks }) {
    if (clicks > 1) return; // the first click may have moved another card under the pointer
    const card = target.closest(".card")?.card;
    if (card && !this.#isDrawnFromAfar && (!card.open || target.closest(".knob"))) this.toggle(card);
    else this.select(card);
  }

  #press(event) {
    const { selected: card, outline } = this;
    const action = {
      ArrowDown: () => this.select(outline.shown[card.index + 1]),
      ArrowUp: () => this.select(outline.shown[card.index - 1]),
      ArrowRight: () => (card.open ? this.select(card.branches[0]) : this.toggle(card)),
      ArrowLeft: () => (card.open ? this.toggle(card) : this.select(card.parent)),
      Home: () => this.select(outline.root),
      End: () => this.select(outline.shown.at(-1)),
      Enter: () => this.toggle(card),
      " ": () => this.toggle(card),
      "+": () => this.zoomBy(ZOOM_STEP),
      "-": () => this.zoomBy(1 / ZOOM_STEP),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

const treeView = new TreeView(new Outline(trees[0], data.outline), byId("viewport"));
answerListeners.push((answer) => treeView.light(answer));
for (const [id, action] of Object.entries({
  fold: () => treeView.foldLevel(),
  unfold: () => treeView.unfold(treeView.outline.shown),
  "unfold-all": () => treeView.unfold(treeView.outline.cards.flatMap((card) => [card, card.rest ?? card])),
  reset: () => treeView.reset(),
  fit: () => treeView.fit(),
  further: () => treeView.goFurther(),
  "zoom-in": () => treeView.zoomBy(ZOOM_STEP),
  "zoom-out": () => treeView.zoomBy(1 / ZOOM_STEP),
})) {
  byId(id).addEventListener("click", action);
}
