// A text's classes are passed as one label cell: their names between bars, and "" or null for none.
const classesIn = (cell) => (cell ? cell.split("|") : []);
const cellOf = (names) => [...names].sort().join("|") || null;
const labelText = (cell) => classesIn(cell).join(", ") || "no class";
