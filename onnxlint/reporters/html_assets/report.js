"use strict";

// The page reads in full without this script, so the controls appear only once it runs.
const theme = document.getElementById("theme");
theme.hidden = false;
theme.addEventListener("click", () => {
  const root = document.documentElement.dataset;
  const isDark = root.theme
    ? root.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = isDark ? "light" : "dark";
});

const filters = document.getElementById("filters");
const models = [...document.querySelectorAll(".model")].map((section) => ({
  section,
  findings: [...section.querySelectorAll(".finding")].map((article) => ({
    article,
    text: `${section.dataset.file} ${article.querySelector(".statement").textContent}`.toLowerCase(),
  })),
}));

function applyFilters() {
  const chosen = new FormData(filters);
  const severities = chosen.getAll("severity");
  const rule = chosen.get("rule");
  const words = chosen.get("text").toLowerCase().split(/\s+/).filter(Boolean);
  let shown = 0;
  let total = 0;
  for (const { section, findings } of models) {
    for (const { article, text } of findings) {
      article.hidden = !(
        severities.includes(article.dataset.severity) &&
        (!rule || rule === article.dataset.rule) &&
        words.every((word) => text.includes(word))
      );
    }
    const matches = findings.filter(({ article }) => !article.hidden).length;
    // Severities alone hide no model: each keeps its verdict.
    section.hidden = !matches && Boolean(rule || words.length);
    shown += matches;
    total += findings.length;
  }
  filters.elements.shown.value = shown < total ? `${shown} of ${total} findings` : "";
}

if (filters) {
  filters.hidden = false;
  filters.addEventListener("input", applyFilters);
  filters.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("pageshow", applyFilters); // A browser restores the form on reload.
}
