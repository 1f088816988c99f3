const FIRST = 4; // The cases shown of each group until the reader asks for more or filters.
const form = document.querySelector(".filters");
const groups = [...document.querySelectorAll(".group")].map((element) => ({
  element,
  button: element.querySelector("button"),
  expanded: false,
  cases: [...element.querySelectorAll(".case")].map((node) => ({
    node,
    text: node.textContent.toLowerCase(),
  })),
}));

function filter() {
  const { search, finding, kind, fails } = Object.fromEntries(new FormData(form));
  const words = search.toLowerCase().split(/\s+/);
  const filtering = search.trim() || finding || kind || fails;
  const matches = ({ node: { dataset }, text }) =>
    (!finding || dataset.finding === finding) &&
    (!kind || dataset.kind === kind) &&
    (!fails || dataset.fails.split(" ").includes(fails)) &&
    words.every((word) => text.includes(word));
  let found = 0;
  let total = 0;
  for (const { element, button, expanded, cases } of groups) {
    const matching = cases.filter(matches);
    const shown = new Set(filtering || expanded ? matching : matching.slice(0, FIRST));
    for (const each of cases) each.node.hidden = !shown.has(each);
    element.hidden = !matching.length;
    button.hidden = shown.size === matching.length;
    button.textContent = `${matching.length - shown.size} more`;
    found += matching.length;
    total += cases.length;
  }
  form.elements.count.value = filtering ? `Matching cases: ${found} of ${total}` : "";
}

if (form) {
  form.hidden = false;
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  for (const group of groups) {
    group.button.addEventListener("click", () => {
      group.expanded = true;
      filter();
    });
  }
  filter();
}
