// The table of rules: sorting, finding, and lighting up the one that decides.
"use strict";

const table = byId("rules");
const rowsInOrder = [...table.querySelectorAll("tbody tr, tfoot tr")];
const ruleRows = rowsInOrder.slice(0, -1); // the default stays last
const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const column = heading.cellIndex;
  const descending = heading.getAttribute("aria-sort") === "ascending";
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const compare = (a, b) =>
    "key" in a.dataset ? a.dataset.key - b.dataset.key : collator.compare(a.textContent, b.textContent);
  const sorted = [...ruleRows].sort((a, b) => (descending ? -1 : 1) * compare(a.cells[column], b.cells[column]));
  for (const row of sorted) table.tBodies[0].append(row);
}

/** A rule is found by its number, by its class or by any of its conditions. */
function isFound(query, row) {
  const { number, label, conditions } = data.rules[row.dataset.index], lines = row.querySelectorAll(".conditions div");
  if (query.text.replace(/^rule ?/, "") === String(number)) return true;
  return query.findsClass(label) || conditions.some((each, at) => query.findsCondition({ ...each, text: lines[at].textContent }));
}

function showMatches() {
  const query = new Query(byId("search").value);
  const matches = (row) => !query.text || isFound(query, row);
  for (const row of ruleRows) row.hidden = !matches(row) && !row.classList.contains("lit");
  byId("found").textContent = query.text && `${amount(ruleRows.filter(matches).length)} of ${amount(ruleRows.length)}`;
}

function lightRule(answer) {
  const decider = rowsInOrder[answer?.rule];
  for (const row of rowsInOrder) row.classList.toggle("lit", row === decider);
  showMatches();
  const frame = table.parentElement;
  if (decider) frame.scrollTop = decider.offsetTop - (frame.clientHeight - decider.offsetHeight) / 2;
}

for (const heading of table.tHead.rows[0].cells) heading.addEventListener("click", () => sortBy(heading));
byId("search").addEventListener("input", showMatches);
answerListeners.push(lightRule);
