// Finding things by what a person types. Case does not count, and an underscore is a space.
const searchable = (text) => text.toLowerCase().replaceAll("_", " ").trim();
// Whether a description says more than its name does.
const saysMore = (description, name) => Boolean(description) && searchable(description) !== searchable(name);

// The items that match, the best first: an exact name, the start of a name, a part of a name, a part of the rest.
// `namesOf` lists an item's names, and `restOf` gives any other text to search. Equal matches keep their order.
function bestMatches(items, typed, namesOf, restOf = () => "") {
  const wanted = searchable(typed);
  if (!wanted) return items;
  const ranks = [[], [], [], []];
  for (const item of items) {
    const names = namesOf(item).map(searchable);
    if (names.includes(wanted)) ranks[0].push(item);
    else if (names.some((name) => name.startsWith(wanted))) ranks[1].push(item);
    else if (names.some((name) => name.includes(wanted))) ranks[2].push(item);
    else if (searchable(restOf(item)).includes(wanted)) ranks[3].push(item);
  }
  return ranks.flat();
}
