// The form that consults the model.
"use strict";

const LISTED_CLASSES = 5, LISTED_REASONS = 5;
const nameOf = (attribute) => data.columns[attribute].shortName;

/** A known value in words. */
function valueText(attribute, value) {
  const { options } = fields.get(attribute);
  return options ? options[value + 1].text : READERS[data.columns[attribute].kind].write(value);
}

/** How the text was read, unless that is just as it was typed. */
function readingText(attribute, typed, value) {
  if (Number.isNaN(value)) return "Read as not known";
  const text = valueText(attribute, value), { kind, reading } = data.columns[attribute];
  if (reading.unit === "%") return `Read as ${+(100 * value).toPrecision(12)}%, which the model calls ${text}`;
  if (kind === "number") return String(value) === typed ? "" : `Read as ${value}`;
  return text === typed ? "" : `Read as ${text}`;
}

/** Reads each field, and notes under it how it was read or what is wrong. */
function readForm() {
  const values = new Map(), faulty = [];
  for (const [attribute, field] of fields) {
    const typed = field.value.trim(), isTyped = typed !== "" && !field.options;
    const { value, fault } = isTyped ? readField(data.columns[attribute], typed) : { value: typed ? +typed : NaN };
    const note = fault ? `This ${fault}.` : isTyped ? readingText(attribute, typed, value) : "";
    byId(`note-${attribute}`).textContent = note;
    field.setAttribute("aria-invalid", Boolean(fault));
    if (fault) faulty.push(attribute);
    values.set(attribute, value);
  }
  return { values, faulty };
}

/** A threshold's 32-bit twin counts as the threshold. */
function withoutTwins(values) {
  const threshold = (attribute, value) => data.columns[attribute].twins?.find(([, twin]) => twin === value)?.[0];
  return new Map([...values].map(([attribute, value]) => [attribute, threshold(attribute, value) ?? value]));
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

function ruleSource(index) {
  const { number, label, confidence, probabilities } = data.rules[index], nRules = data.rules.length - 1;
  if (index === nRules) return "No rule fits, so the default decides.";
  const source = `Rule ${number}, in place ${amount(index + 1)} of ${amount(nRules)}, is the first that fits.`;
  if (confidence === percent(probabilities[label])) return source;
  return `${source} Its confidence of ${confidence} counts all the cases that fit it; these probabilities count only those that no earlier rule takes.`;
}

function treeSource(routes) {
  if (!data.outline) return `By the vote of ${counted(trees.length, "tree")}.`;
  const [tree] = trees, leaves = routes[0].filter(({ node }) => tree.attribute[node] === NONE);
  if (leaves.length > 1) return `A mix of ${amount(leaves.length)} leaves.`;
  if (data.setByHand.includes(leaves[0].node)) return "From one leaf, whose class was set by hand.";
  const weight = tree.weight[leaves[0].node];
  if (!weight) return "No training case came this way, so the test above answers.";
  const changes = [tree.isSmoothed && "smoothed", tree.hasClassWeights && "weighted by class"].filter(Boolean);
  const changed = changes.length && leaves[0].node ? ` The probabilities are its shares, ${changes.join(" and ")}.` : "";
  return `From one leaf, which held ${counted(weight, "training case")}.${changed}`;
}

/** Where the answer comes from, why it may not be the likeliest class, and what to fill in next. */
function sourceText({ label, probabilities, rule, routes }, wanted) {
  const sentences = [data.rules ? ruleSource(rule) : treeSource(routes)];
  if (probabilities.some((other) => other > probabilities[label] + data.tie)) {
    sentences.push(data.cutoff ? `It is not the likeliest class, but ${data.cutoff}.` : "It is not the likeliest class, but the cheapest answer.");
  }
  if (wanted !== undefined) sentences.push(`Knowing ${nameOf(wanted)} ${data.rules ? "could change the answer" : "would narrow it down"}.`);
  return sentences.join(" ");
}

function probabilityRow(label, probability) {
  const fill = painted(label);
  fill.style.width = `${100 * probability}%`;
  const heading = element("th", "", data.classes[label].lines.join(""));
  Object.assign(heading, { scope: "row", title: data.classes[label].name });
  const bar = element("td", "", element("span", "bar", fill));
  const row = element("tr", "", heading, bar, element("td", "number", percent(probability)));
  Object.assign(row.dataset, { label, probability });
  return row;
}

/** All the classes if they are few, and else the likeliest, always with the answer among them. */
function listedClasses({ label, probabilities }) {
  const labels = [...probabilities.keys()];
  if (labels.length <= LISTED_CLASSES) return labels;
  const likeliest = labels.sort((a, b) => probabilities[b] - probabilities[a]).slice(0, LISTED_CLASSES);
  return likeliest.includes(label) ? likeliest : [...likeliest.slice(0, -1), label];
}

function reasonRow(attribute, value, gain) {
  const unknown = data.columns[attribute].kind === "category" ? "is unknown or new" : "is unknown";
  const text = `${nameOf(attribute)} ${Number.isNaN(value) ? unknown : `= ${valueText(attribute, value)}`}`;
  const row = element("tr", "", element("td", "number", `+${inTenths(100 * gain)} points`), element("td", "", text));
  row.dataset.contribution = gain;
  return row;
}

/** A rule is its own reason. */
function showReasons(label, values) {
  const found = contributions(withoutTwins(values), label), reasons = reasonsAmong(found).slice(0, LISTED_REASONS);
  if (!reasons.length) return;
  const name = element("bdi", "", data.classes[label].name);
  const caption = element("caption", "", "Toward ", name, `, from a baseline of ${percent(found.baseline)}:`);
  byId("reasons").append(caption, ...reasons.map(([attribute, gain]) => reasonRow(attribute, values.get(attribute), gain)));
}

function showAnswer(answer, values, wanted) {
  byId("verdict").replaceChildren(namedClass(answer.label));
  byId("source").textContent = sourceText(answer, wanted);
  byId("probabilities").append(...listedClasses(answer).map((label) => probabilityRow(label, answer.probabilities[label])));
  if (!data.rules) showReasons(answer.label, values);
}

function showNoAnswer(cause) {
  byId("verdict").textContent = "No answer yet";
  byId("source").textContent = cause;
}

function consult() {
  const { values: typed, faulty } = readForm(), values = withoutTwins(typed);
  const isBlank = fields.size > 0 && !faulty.length && [...values.values()].every(Number.isNaN);
  const answer = isBlank || faulty.length ? null : predict(values);
  const wanted = answer && (data.rules ? wantedByRules(answer.rule, values) : wantedByTrees(answer.routes, values));
  for (const id of ["probabilities", "reasons"]) byId(id).replaceChildren();
  byId("answer").className = faulty.length ? "invalid" : isBlank ? "blank" : "";
  if (answer) showAnswer(answer, typed, wanted);
  else if (isBlank) showNoAnswer("Fill in what you know of a case. Any field may stay empty.");
  else showNoAnswer(`Cannot read ${new Intl.ListFormat("en").format(faulty.map(nameOf))}.`);
  for (const [attribute, field] of fields) field.parentElement.classList.toggle("wanted", attribute === wanted);
  // While a field is half typed, the view keeps the last answer.
  if (!faulty.length) for (const listener of answerListeners) listener(fields.size ? answer : null);
}

for (const [attribute, field] of fields) if (!field.options) field.placeholder = `e.g. ${example(data.columns[attribute])}`;
byId("case").addEventListener("input", consult);
byId("case").addEventListener("submit", (event) => event.preventDefault());
byId("case").addEventListener("reset", () => setTimeout(consult)); // the fields are cleared after the event
consult();
