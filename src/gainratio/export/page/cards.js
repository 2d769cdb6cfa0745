// Drawing a card, the branch into it, and its details.
"use strict";

const WIDEST_EDGE = 14;

function classMix(counts, weight) {
  const mix = element("div", "mix");
  for (const [label, count] of counts) mix.appendChild(painted(label)).style.width = `${(100 * count) / weight}%`;
  return mix;
}

function cardSizes(card, counts) {
  const size = element("span", "", card.weight ? counted(card.weight, "case") : "no cases");
  if (card.label === NONE) return element("div", "sizes", card.weight ? "" : "as if unknown", size);
  const own = counts.find(([label]) => label === card.label)?.[1] ?? 0;
  return element("div", "sizes", namedClass(card.label, card.weight ? percent(own / card.weight) : ""), size);
}

/** `flow` is the part of the consulted case that comes here. */
function drawCard(outline, card, flow) {
  const counts = outline.counts(card), folds = outline.folds(card);
  const role = folds ? "test" : card.weight ? "leaf" : "empty";
  const drawn = element("div", `card ${role}`, ...card.lines.map((line) => element("div", "line", line)), cardSizes(card, counts));
  Object.assign(drawn, { id: `card-${card.id}`, title: card.text, card });
  drawn.style.cssText = `left:${card.x}px;top:${card.y - card.height / 2}px;width:${CARD_WIDTH}px;height:${card.height}px`;
  drawn.setAttribute("role", "treeitem");
  drawn.setAttribute("aria-level", card.depth + 1);
  drawn.setAttribute("aria-posinset", card.position);
  drawn.setAttribute("aria-setsize", card.parent?.branches.length ?? 1);
  if (card.weight) drawn.append(classMix(counts, card.weight));
  if (role === "leaf") drawn.style.setProperty("--paint", data.classes[card.label].colour);
  if (folds) {
    drawn.setAttribute("aria-expanded", card.open);
    drawn.append(element("span", "knob", card.open ? "−" : `+ ${counted(card.leaves, "leaf", "leaves")}`));
  }
  if (flow) drawn.classList.add("lit");
  if (flow && flow < 1 - data.tie) drawn.append(element("span", "flow", percent(flow)));
  return drawn;
}

/** As thick as the part of the training cases, or of the consulted case, that goes this way. */
function drawEdge(card, part, className) {
  const { parent } = card;
  const edge = document.createElementNS(byId("edges").namespaceURI, "path");
  const bend = card.x - COLUMN_GAP / 2;
  edge.setAttribute("d", `M${parent.x + CARD_WIDTH} ${parent.y}C${bend} ${parent.y} ${bend} ${card.y} ${card.x} ${card.y}`);
  edge.setAttribute("stroke-width", 1.2 + WIDEST_EDGE * part);
  edge.setAttribute("class", className);
  return edge;
}

/** The class mix, which serves as the key to the colours, and the whole way to the card. */
function drawDetails(outline, card) {
  const steps = [];
  for (let step = card; step.parent; step = step.parent) steps.push(element("span", "step", step.text));
  const way = element("div");
  for (const step of steps.length ? steps.reverse() : [element("span", "step", card.text)]) way.append(step);
  if (!card.members) way.append(element("span", "muted", ` · node ${card.node}`));
  const mix = element("div");
  for (const [label, count] of outline.counts(card)) mix.append(namedClass(label, element("span", "muted", amount(count))), " ");
  return [way, mix];
}
