// A report holds its data as JSON in script elements, the larger ones compressed.
const unpacked = new Map();

async function unpack(name) {
  const text = document.getElementById(`data-${name}`).textContent;
  if ("[{".includes(text[0])) return JSON.parse(text);
  const bytes = Uint8Array.from(atob(text), (each) => each.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}
const data = (name) => unpacked.get(name) ?? unpacked.set(name, unpack(name)).get(name);

// What the report shows first, with `live`: whether `review` serves it.
async function loadOverview() {
  const { live } = await data("page");
  if (live) await loadDecisions();
  return { ...(await data("overview")), live };
}

// The details of the word, class or concept with this index in the overview's list.
async function loadDetails(index) {
  const { part } = await data("page");
  const details = await data(String(Math.floor(index / part)));
  return details[index % part];
}
