// Drawing a card, the branch into it, and its details.
"use strict";

const WIDEST_EDGE = 14, DETAILED_CLASSES = 6;

function classMix(counts, weight) {
  const mix = element("div", "mix");
  for (const [label, count] of counts) {
    const part = mix.appendChild(painted(label));
    part.style.width = `${(100 * count) / weight}%`;
    part.title = `${data.classes[label].name}: ${amount(count)}`;
  }
  return mix;
}

/** Its condition, its class with that class's share, its class mix with its size, and its notes. */
function cardRows({ lines, notes, label, weight, share, size }, counts) {
  const rows = lines.map((line) => element("div", "line", line));
  if (label !== NONE) rows.push(element("div", "row", namedClass(label), share));
  rows.push(element("div", "row size", classMix(counts, weight), size));
  return [...rows, ...notes.map((note) => element("div", "note", note))];
}

/** `flow` is the part of the consulted case that comes here. */
function drawCard(outline, card, flow) {
  const counts = outline.counts(card), folds = outline.folds(card);
  const role = folds ? "test" : card.weight ? "leaf" : "empty";
  const drawn = element("div", `card ${role}`, ...cardRows(card, counts));
  Object.assign(drawn, { id: `card-${card.id}`, title: card.text, card });
  drawn.style.cssText = `left:${card.x}px;top:${card.y - card.height / 2}px;width:${CARD_WIDTH}px;height:${card.height}px`;
  drawn.setAttribute("role", "treeitem");
  drawn.setAttribute("aria-level", card.depth + 1);
  drawn.setAttribute("aria-posinset", card.position);
  drawn.setAttribute("aria-setsize", card.parent?.branches.length ?? 1);
  if (role === "leaf") drawn.style.setProperty("--paint", data.classes[card.label].colour);
  if (folds) {
    drawn.setAttribute("aria-expanded", card.open);
    const knob = drawn.appendChild(element("span", "knob", card.open ? "−" : `+${amount(card.leaves)}`));
    knob.title = `${card.open ? "Fold" : "Unfold"} ${counted(card.leaves, "leaf", "leaves")}`;
  }
  if (flow) drawn.classList.add("lit");
  if (flow && flow < 1 - data.tie) drawn.append(element("span", "flow", percent(flow)));
  return drawn;
}

/** As thick as the part of the training cases, or of the consulted case, that takes this branch. */
function drawEdge(card, part, className) {
  const { parent } = card;
  const edge = document.createElementNS(byId("edges").namespaceURI, "path");
  const bend = card.x - COLUMN_GAP / 2;
  edge.setAttribute("d", `M${parent.x + CARD_WIDTH} ${parent.y}C${bend} ${parent.y} ${bend} ${card.y} ${card.x} ${card.y}`);
  edge.setAttribute("stroke-width", 1.2 + WIDEST_EDGE * part);
  edge.setAttribute("class", className);
  return edge;
}

/** The class mix, which serves as the key to the colours, and the whole path to the card. */
function drawDetails(outline, card) {
  const steps = [];
  for (let step = card; step.parent; step = step.parent) steps.push(element("span", "step", step.text));
  const path = element("div");
  for (const step of steps.length ? steps.reverse() : [element("span", "step", card.text)]) path.append(step);
  if (!card.members) path.append(element("span", "muted", ` · node ${card.node}`));
  const counts = outline.counts(card).sort(([, a], [, b]) => b - a);
  const named = counts.slice(0, DETAILED_CLASSES).map(([label, count]) => namedClass(label, element("span", "muted", amount(count))));
  const mix = element("div", "key", ...named);
  const others = counts.length - named.length;
  if (others) mix.append(element("span", "muted", `and ${counted(others, "smaller class", "smaller classes")}`));
  return [path, mix];
}
