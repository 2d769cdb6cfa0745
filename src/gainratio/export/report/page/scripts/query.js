// What a search asks for: a column, a column's value, a value or class, or else any text.
"use strict";

/** Case, marks of direction and the spaces around a sign play no part in a search. */
const squeezed = (text) => text.toLowerCase().replaceAll("\u200e", "").replace(/\s*([<>=]+)\s*/g, "$1").trim();
const classNames = data.classes.map(({ name }) => squeezed(name));
const searched = [...fields].map(([attribute, field]) => ({
  attribute,
  name: squeezed(data.columns[attribute].name),
  values: [...(field.options ?? [])].slice(1).map((option) => squeezed(option.text)),
}));

/** A condition has its `attribute`, its `text`, and the codes of its `values` if it is categorical. */
class Query {
  constructor(typed) {
    const text = (this.text = squeezed(typed));
    this.column = searched.find(({ name }) => text === name) ?? searched.find(({ name }) => text.startsWith(name) && "<=>".includes(text[name.length]));
    this.value = this.column ? text.slice(this.column.name.length).replace(/^=/, "") : text;
    const values = this.column?.values ?? [...classNames, ...searched.flatMap((each) => each.values)];
    this.isExact = values.includes(this.value); // so that "male" does not find "female"
  }

  findsClass(label) {
    return !this.column && (this.isExact ? classNames[label] === this.text : classNames[label].includes(this.text));
  }

  findsCondition({ attribute, values: codes, text }) {
    const { column, value, isExact } = this;
    if (column && column.attribute !== attribute) return false;
    if (column && !value) return true;
    const values = (codes ?? []).map((code) => searched.find((each) => each.attribute === attribute).values[code]);
    if (isExact) return codes ? values.includes(value) : squeezed(text).replace(/ or unknown$/, "").endsWith(`=${value}`);
    return squeezed(text).includes(this.text) || (Boolean(column) && values.some((each) => each.startsWith(value)));
  }
}
