// The form that consults the model.
"use strict";

const LISTED_CLASSES = 5;
const NUMBER = /^[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf(inity)?)$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(?:(:\d\d)(?:\.(\d{1,6}))?)?\s*(Z|[+-]\d\d:\d\d)?)?$/;
const CLOCK = /^(-?)(\d+):([0-5]\d)(?::([0-5]\d))?(?:\.(\d{1,6}))?\s*(?:([ap])m)?$/i;
const MILLISECONDS_A_DAY = 86_400_000;

/** Each gives the encoded value, or NaN for text that it cannot read. */
const READERS = {
  category: { read: Number },
  number: { read: readNumber, wanted: "a number such as 1234.5" },
  share: { read: readShare, wanted: "a percentage such as 45%, or a share such as 0.45" },
  date: { read: readDay, wanted: "a date such as 2024-01-31" },
  timestamp: { read: readMicroseconds, wanted: "a time such as 2024-01-31 14:30:00" },
  time: { read: readClock, wanted: "a time of day such as 14:30" },
  duration: { read: readClock, wanted: "a duration such as 1:30:00" },
  minutes: { read: (text) => readClock(text, true), wanted: "a duration such as 45:30 or 1:02:15" },
};

function readNumber(text) {
  return NUMBER.test(text) ? Number(text.replace(/inf.*/i, "Infinity")) : NaN;
}

/** As in a file's column of percentages, a bare 45 could be either, and is refused. */
function readShare(text) {
  if (text.endsWith("%")) return readNumber(`${text.slice(0, -1).trim()}e-2`);
  return Math.abs(readNumber(text)) <= 1 ? readNumber(text) : NaN;
}

function readDay(text) {
  const time = Date.parse(`${text}T00:00Z`);
  const exists = !Number.isNaN(time) && new Date(time).toISOString().slice(0, 10) === text;
  return exists ? time / MILLISECONDS_A_DAY : NaN; // Date.parse alone takes 30 February for March
}

function readMicroseconds(text) {
  const [, day, time = "00:00", seconds = ":00", fraction = "", zone = "Z"] = MOMENT.exec(text) ?? [];
  const milliseconds = Date.parse(`${day}T${time}${seconds}${zone}`);
  if (Number.isNaN(readDay(day) + milliseconds)) return NaN;
  return Number(BigInt(milliseconds) * 1000n + BigInt(fraction.padEnd(6, "0")));
}

/** In microseconds, as parsing/clock.py reads it. */
function readClock(text, shortInMinutes = false) {
  const [, sign, first, second, third, fraction = "", half] = CLOCK.exec(text) ?? [];
  if (!first || (half && first > 12)) return NaN;
  const hours = half ? (first % 12) + (/p/i.test(half) ? 12 : 0) : +first;
  const inMinutes = !third && (fraction || shortInMinutes);
  const seconds = inMinutes ? 60 * first + +second : 3600 * hours + 60 * second + +(third ?? 0);
  return (sign ? -1 : 1) * (1e6 * seconds + +fraction.padEnd(6, "0"));
}

const form = byId("case");
const fields = new Map([...form.querySelectorAll("[data-attribute]")].map((field) => [+field.dataset.attribute, field]));
const nameOf = (attribute) => fields.get(attribute).labels[0].textContent;

function readForm() {
  const values = new Map();
  const faults = [];
  for (const [attribute, field] of fields) {
    const text = field.value.trim();
    const { read, wanted } = READERS[field.dataset.kind];
    const typed = text ? read(text) : NaN;
    const value = data.twins[attribute]?.find(([, twin]) => twin === typed)?.[0] ?? typed;
    const faulty = text !== "" && Number.isNaN(value);
    field.setAttribute("aria-invalid", faulty);
    if (faulty) faults.push(`${nameOf(attribute)} takes ${wanted}.`);
    values.set(attribute, data.gapNumbers[attribute]?.map(Number).includes(value) ? NaN : value);
  }
  return { values, faults };
}

/** The unknown attribute at which most of the case is divided. */
function wantedByTrees(routes, values) {
  let best = { weight: 0 };
  routes.forEach((visits, at) => {
    for (const { node, weight, divided } of visits) {
      const attribute = trees[at].attribute[node];
      if (divided && weight > best.weight && Number.isNaN(values.get(attribute))) best = { weight, attribute };
    }
  });
  return best.attribute;
}

/** An unknown attribute of the first rule that only gaps keep from deciding. */
function wantedByRules(decider, values) {
  const isUnknown = ({ attribute }) => Number.isNaN(values.get(attribute));
  const mightFit = ({ conditions }) => conditions.every((each) => isUnknown(each) || holds(each, values));
  return data.rules.slice(0, decider).find(mightFit)?.conditions.find(isUnknown).attribute;
}

function reasonFor({ rule, routes }, wanted) {
  if (data.rules) {
    const reason = rule === data.rules.length - 1 ? "No rule fits, so the default decides." : `Rule ${data.rules[rule].number} is the first that fits.`;
    return wanted === undefined ? reason : `${reason} Knowing ${nameOf(wanted)} could change that.`;
  }
  const ask = wanted === undefined ? "" : ` Knowing ${nameOf(wanted)} would narrow it down.`;
  if (!data.outline) return `By the vote of ${counted(trees.length, "tree")}.${ask}`;
  const leaves = routes[0].filter(({ node }) => trees[0].attribute[node] === NONE);
  if (leaves.length > 1) return `A mix of ${amount(leaves.length)} leaves.${ask}`;
  const weight = trees[0].weight[leaves[0].node];
  return weight ? `From one leaf, which held ${counted(weight, "training case")}.` : "No training case came this way, so the test above answers.";
}

function probabilityRow(label, probability) {
  const fill = painted(label);
  fill.style.width = `${100 * probability}%`;
  const heading = element("th", "", data.classes[label].name);
  Object.assign(heading, { scope: "row", title: data.classes[label].name });
  const bar = element("td", "", element("span", "bar", fill));
  const row = element("tr", "", heading, bar, element("td", "number", percent(probability)));
  Object.assign(row.dataset, { label, probability });
  return row;
}

function showAnswer(answer, reason) {
  const { label, probabilities } = answer;
  const ranked = probabilities.map((_, at) => at).sort((a, b) => probabilities[b] - probabilities[a]);
  const listed = ranked.length > LISTED_CLASSES ? ranked.slice(0, LISTED_CLASSES) : [...probabilities.keys()];
  const cheaper = probabilities[ranked[0]] > probabilities[label] + data.tie;
  byId("verdict").replaceChildren(namedClass(label));
  byId("reason").textContent = reason + (cheaper ? " It is not the likeliest class, but the cheapest answer." : "");
  byId("probabilities").replaceChildren(...listed.map((at) => probabilityRow(at, probabilities[at])));
}

function consult() {
  const { values, faults } = readForm();
  byId("answer").classList.toggle("invalid", faults.length > 0);
  if (faults.length) {
    byId("verdict").textContent = "No answer yet";
    byId("reason").textContent = faults[0];
    return;
  }
  const answer = predict(values);
  const wanted = data.rules ? wantedByRules(answer.rule, values) : wantedByTrees(answer.routes, values);
  showAnswer(answer, reasonFor(answer, wanted));
  for (const [attribute, field] of fields) field.parentElement.classList.toggle("wanted", attribute === wanted);
  const isBlank = [...values.values()].every(Number.isNaN);
  for (const listener of answerListeners) listener(isBlank ? null : answer);
}

form.addEventListener("input", consult);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", () => setTimeout(consult)); // the fields are cleared after the event
consult();
