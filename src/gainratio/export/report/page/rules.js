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

function showMatches() {
  const query = byId("search").value.trim().toLowerCase();
  const matches = (row) => [1, 2].some((column) => row.cells[column].textContent.toLowerCase().includes(query));
  for (const row of ruleRows) row.hidden = !matches(row) && !row.classList.contains("lit");
  byId("found").textContent = query && `${amount(ruleRows.filter(matches).length)} of ${amount(ruleRows.length)}`;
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
