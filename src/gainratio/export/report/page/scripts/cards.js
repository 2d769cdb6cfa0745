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
  if (label !== NONE) rows.push(element("div", "row", element("span", "class", painted(label), element("span", "", data.classes[label].lines.join("\n"))), share));
  rows.push(element("div", "row size", classMix(counts, weight), size));
  return [...rows, ...notes.map((note) => element("div", "note", note))];
}

/** A card without its text, which is all that can be seen from afar. */
function drawBox(outline, card) {
  const role = outline.folds(card) ? "test" : card.weight ? "leaf" : "empty";
  const drawn = Object.assign(element("div", `card ${role}`), { id: `card-${card.id}`, title: card.text, card });
  drawn.style.cssText = `left:${card.x}px;top:${card.y - card.height / 2}px;width:${CARD_WIDTH}px;height:${card.height}px`;
  if (role === "leaf") drawn.style.cssText += `--paint:${data.classes[card.label].colour};--risk:${card.risk}`;
  drawn.setAttribute("role", "treeitem");
  drawn.setAttribute("aria-level", card.depth + 1);
  drawn.setAttribute("aria-posinset", card.position);
  drawn.setAttribute("aria-setsize", card.parent?.branches.length ?? 1);
  return drawn;
}

/** `flow` is the part of the consulted case that comes here. */
function drawCard(outline, card, flow) {
  const drawn = drawBox(outline, card);
  drawn.append(...cardRows(card, outline.counts(card)));
  if (outline.folds(card)) {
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

/** A card's whole condition, its class mix, which serves as the key to the colours, and its path. */
function drawDetails(outline, card) {
  const own = element("div", "", element("b", "", card.text));
  if (!card.members) own.append(element("span", "muted", ` · node ${card.node}`));
  const path = element("div", "path muted");
  for (let step = card.parent; step?.parent; step = step.parent) path.prepend(element("span", "step", step.text));
  const counts = outline.counts(card).sort(([, a], [, b]) => b - a);
  const named = counts.slice(0, DETAILED_CLASSES).map(([label, count]) => namedClass(label, element("span", "muted", amount(count))));
  const mix = element("div", "key", ...named);
  const others = counts.length - named.length;
  if (others) mix.append(element("span", "muted", `and ${counted(others, "smaller class", "smaller classes")}`));
  return [own, mix, path];
}
