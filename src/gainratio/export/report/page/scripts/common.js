// The model's data, and the few helpers that every script uses.
"use strict";

const NONE = -1;
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

/** The form's fields, by attribute. */
const fields = new Map([...document.querySelectorAll("#case [data-attribute]")].map((field) => [+field.dataset.attribute, field]));

/** Told of each answer of the form, so that a view can light up what decided it. */
const answerListeners = [];

/** Strings among the children become text, never markup. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) made.append(child);
  return made;
}

function painted(label) {
  const { colour, texture } = data.classes[label];
  const made = element("span", `paint ${texture}`);
  made.style.setProperty("--paint", colour);
  return made;
}

function namedClass(label, suffix = "") {
  return element("span", "class", painted(label), element("bdi", "", data.classes[label].name), suffix);
}

const amounts = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });
const amount = (weight) => (weight > 0 && weight < 1 ? String(+weight.toPrecision(2)) : amounts.format(weight));
const counted = (count, one, many = `${one}s`) => `${amount(count)} ${count === 1 ? one : many}`;

/** A number to one decimal. As in Python, one that is exactly halfway goes to the even neighbour. */
const evenly = new Intl.NumberFormat("en", { minimumFractionDigits: 1, maximumFractionDigits: 1, roundingMode: "halfEven" });
const inTenths = (number) => (Number.isInteger(4 * number) ? evenly.format(number) : number.toFixed(1));

/** Never 0% for some, or 100% for not quite all. */
function percent(share) {
  if (share > 1e-12 && share < 0.0005) return "<0.1%";
  if (1 - share > 1e-12 && 1 - share < 0.0005) return ">99.9%";
  return `${inTenths(100 * share)}%`;
}
