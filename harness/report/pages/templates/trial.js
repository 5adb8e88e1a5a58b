
// A trial's folder may have been sent alone, so it links to the other pages only if it was opened from them.
if (location.search === "?listed") {
  const nav = document.querySelector("nav");
  for (const [textContent, page] of [["Trials", "index"], ["Report", "report"]]) {
    nav.append(Object.assign(document.createElement("a"), { textContent, href: `../../${page}.html` }));
  }
}
