// The report's state is in its address, so that Back, reload and a shared link work. A bare "#words" is a tab.
const address = {
  read() {
    const hash = location.hash.slice(1);
    return hash && !hash.includes("=") ? { tab: hash } : Object.fromEntries(new URLSearchParams(hash));
  },
  with: (changes) => `#${new URLSearchParams(Object.entries({ ...address.read(), ...changes }).filter(([, value]) => value))}`,
  // What is typed replaces the entry of the history, or Back would undo one letter at a time.
  note: (changes) => history.replaceState(history.state, "", address.with(changes)),
  go(changes) {
    scrollPlace.save();
    if (address.with(changes) === location.hash) history.replaceState(null, "");
    else history.pushState(null, "", address.with(changes));
    dispatchEvent(new Event("hashchange"));
  },
  link(changes, ...children) {
    const renew = (event) => (event.currentTarget.href = address.with(changes));
    const onclick = (event) => event.ctrlKey || event.metaKey || event.shiftKey || (event.preventDefault(), address.go(changes));
    return h("a", { href: address.with(changes), onclick, onpointerenter: renew, onfocus: renew }, children);
  },
};

// Each entry of the history keeps how far the page, and its list of words, were scrolled.
const scrollPlace = {
  save: () => history.replaceState({ page: scrollY, list: document.getElementById("list")?.scrollTop }, ""),
  restore(place) {
    document.getElementById("list")?.scrollTo(0, place.list);
    scrollTo(0, place.page);
  },
};
