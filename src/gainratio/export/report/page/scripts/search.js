// Finding conditions and leaves' classes anywhere in the tree, folded or not.
"use strict";

let found = [];
let foundIndex = 0;

function goToMatch(step) {
  foundIndex = (foundIndex + step + found.length) % found.length || 0;
  const status = found.length ? `${amount(foundIndex + 1)} of ${amount(found.length)}` : "No match";
  byId("found").textContent = byId("search").value.trim() && status;
  if (found.length) treeView.jumpTo(found[foundIndex]);
}

/** The match with the most cases comes first. */
function search() {
  const query = new Query(byId("search").value), { outline } = treeView;
  const matches = (card) => query.findsCondition(card) || (!card.children.length && card.label !== NONE && query.findsClass(card.label));
  found = query.text ? outline.cards.filter(matches).sort((a, b) => b.weight - a.weight) : [];
  foundIndex = 0;
  treeView.matches = new Set(found);
  treeView.draw();
  goToMatch(0);
}

byId("search").addEventListener("input", search);
byId("search").addEventListener("keydown", ({ key, shiftKey }) => key === "Enter" && goToMatch(shiftKey ? -1 : 1));
byId("next").addEventListener("click", () => goToMatch(1));
