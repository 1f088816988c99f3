const form = document.querySelector(".filters");
const cases = [...document.querySelectorAll(".case")].map((element) => ({
  element,
  text: element.textContent.toLocaleLowerCase(),
}));

function filter() {
  const { search, finding, kind, fails } = Object.fromEntries(new FormData(form));
  const words = search.toLocaleLowerCase().split(/\s+/);
  let shown = 0;
  for (const { element, text } of cases) {
    const matches =
      (!finding || element.dataset.finding === finding) &&
      (!kind || element.dataset.kind === kind) &&
      (!fails || element.dataset.fails.split(" ").includes(fails)) &&
      words.every((word) => text.includes(word));
    element.hidden = !matches;
    shown += matches;
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".case:not([hidden])");
  }
  form.elements.count.value = shown ? `Showing ${shown} of ${cases.length}` : "No case matches.";
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  filter();
}
