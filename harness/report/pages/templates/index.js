"use strict";
// Only one page of rows is ever in the document, so the number of trials hardly matters.
const PAGE_ROWS = 100, FIRST_COLUMN = 4;
const byId = (id) => document.getElementById(id);
const { columns, rows } = JSON.parse(byId("index").textContent);
const form = byId("filters"), words = rows.map(([, id, , instruction]) => `${id} ${instruction}`.toLowerCase());
let page = 0;

columns.forEach((column, number) => {
  const values = [...new Set(rows.map((row) => row[FIRST_COLUMN + number]))].sort();
  for (const value of values) form.elements[column].add(new Option(value, value));
});

function matching() {
  const chosen = columns.map((column) => form.elements[column].value);
  const sought = form.elements.search.value.toLowerCase().split(/\s+/);
  return rows.filter((row, place) =>
    chosen.every((value, number) => !value || row[FIRST_COLUMN + number] === value) &&
    sought.every((word) => words[place].includes(word)));
}

function line([folder, id, , instruction, ...cells]) {
  const row = document.createElement("tr"), link = document.createElement("a");
  Object.assign(link, { href: `trials/${folder}/index.html?listed`, textContent: id, title: instruction });
  row.insertCell().append(link);
  cells.forEach((text, number) => {
    const cell = row.insertCell();
    cell.textContent = text;
    cell.dataset.column = columns[number];
  });
  return row;
}

function show(wanted) {
  const found = matching(), last = Math.max(0, Math.ceil(found.length / PAGE_ROWS) - 1);
  page = Math.max(0, Math.min(last, wanted));
  const first = page * PAGE_ROWS, shown = found.slice(first, first + PAGE_ROWS);
  byId("trials").tBodies[0].replaceChildren(...shown.map(line));
  byId("count").textContent = found.length ? `${first + 1} to ${first + shown.length} of ${found.length}` : "No trial matches.";
  byId("newer").ariaDisabled = page === 0;
  byId("older").ariaDisabled = page === last;
  // The address keeps the filters, for the Back button and for a bookmark.
  const kept = [...new FormData(form), ["page", page ? page + 1 : ""]].filter(([, value]) => value);
  history.replaceState(null, "", `#${new URLSearchParams(kept)}`);
}

function restore() {
  const kept = new URLSearchParams(location.hash.slice(1));
  for (const field of form.elements) {
    const value = kept.get(field.name) ?? "";
    // A bookmark may name a value that no trial has. It must then match nothing, not everything.
    if (field.options && ![...field.options].some((option) => option.value === value)) field.add(new Option(value, value));
    field.value = value;
  }
  show((parseInt(kept.get("page")) || 1) - 1);
}

form.oninput = () => show(0);
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => { form.reset(); show(0); };
byId("newer").onclick = () => show(page - 1);
byId("older").onclick = () => show(page + 1);
window.onhashchange = restore;
restore();
