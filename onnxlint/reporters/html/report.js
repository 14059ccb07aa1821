"use strict";

// The page reads in full without this script, so the controls appear only once it runs.
const root = document.documentElement;
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 || noun === "info" ? "" : "s"}`;

// A page in a sandbox, as some CI servers show it, has no storage.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

root.dataset.theme = withStorage((storage) => storage.getItem("onnxlint-theme")) ?? "";

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  withStorage((storage) => storage.setItem("onnxlint-theme", root.dataset.theme));
}

function readModels() {
  const rows = all("#targets tbody tr");
  return all(".model").map((card, position) => {
    const textOf = (parts) =>
      [card.dataset.file, ...parts.map((part) => part.textContent)].join(" ").toLowerCase();
    const badge = card.querySelector(".verdict");
    return {
      card,
      row: rows[position],
      badge,
      verdict: { textContent: badge.textContent, className: badge.className },
      hasFailed: Boolean(card.querySelector(".trouble")),
      text: textOf(all(".trouble, .verdict.clean, .requirements, .hidden-findings li", card)),
      findings: all(".finding", card).map((article) => ({
        article,
        ...article.dataset,
        text: textOf(all(".statement", article)),
      })),
    };
  });
}

function start() {
  const form = byId("filters");
  const boxes = all("[name=severity]", form);
  const { rule: ruleField, text: textField, shown: shownField } = form.elements;
  const models = readModels();
  const findings = models.flatMap((model) => model.findings);
  const hiddenSeverities = () => boxes.filter((box) => !box.checked).map((box) => box.value);

  function filter() {
    const [hidden, rule] = [hiddenSeverities(), ruleField.value];
    const words = textField.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (each) => words.every((word) => each.text.includes(word));
    const hasSeverity = (each) => !hidden.includes(each.severity);
    const hasRule = (each) => !rule || each.rule === rule;

    // Each control counts what choosing it would show, under the other filters.
    const matching = findings.filter(hasWords);
    for (const box of boxes) {
      const count = matching.filter((each) => hasRule(each) && each.severity === box.value).length;
      box.nextElementSibling.textContent = count;
    }
    for (const option of [...ruleField.options].slice(1)) {
      const count = matching.filter((each) => hasSeverity(each) && each.rule === option.value);
      option.text = `${option.value} (${count.length})`;
    }

    const shown = new Set(matching.filter((each) => hasSeverity(each) && hasRule(each)));
    for (const each of findings) each.article.hidden = !shown.has(each);
    for (const model of models) {
      const own = model.findings.filter((each) => shown.has(each));
      // A file that could not be checked is as grave as an error.
      const isWanted = model.hasFailed ? !hidden.includes("error") : !hidden.length;
      model.card.hidden = !own.length && !(isWanted && !rule && hasWords(model));
      if (model.row) model.row.hidden = model.card.hidden;
      Object.assign(model.badge, model.verdict);
      if (own.length < model.findings.length && !model.card.hidden) retell(model, own);
    }
    const rules = new Set([...shown].map((each) => each.rule));
    for (const manual of all(".manual")) manual.hidden = !rules.has(manual.dataset.rule);
    byId("manuals")?.toggleAttribute("hidden", !rules.size);

    const cards = models.filter((model) => !model.card.hidden).length;
    byId("nothing").hidden = cards > 0;
    byId("targets")?.toggleAttribute("hidden", !cards && models[0].row !== undefined);
    byId("shown").hidden = !(hidden.length || rule || words.length);
    shownField.value =
      `${shown.size.toLocaleString("en")} of ${counted(findings.length, "finding")}, ` +
      `${cards.toLocaleString("en")} of ${counted(models.length, "model")}`;
    root.style.scrollPaddingTop = `${form.offsetHeight + 8}px`;
  }

  function retell(model, own) {
    const parts = model.hasFailed ? ["not checked in full"] : [];
    for (const { value } of boxes) {
      const count = own.filter((each) => each.severity === value).length;
      if (count) parts.push(counted(count, value));
    }
    parts.push(`${(model.findings.length - own.length).toLocaleString("en")} filtered out`);
    model.badge.textContent = parts.join(", ");
    model.badge.className = `verdict badge ${model.hasFailed ? "failure" : own[0].severity}`;
  }

  // An address is `#PLACE?FILTERS`. A query before the `#` would spoil a signed URL.
  function address(place = "") {
    const given = { hide: hiddenSeverities().join(), rule: ruleField.value, text: textField.value };
    const query = String(new URLSearchParams(Object.entries(given).filter(([, value]) => value)));
    return `#${place}${query && "?"}${query}`;
  }

  function setFilters(query = "") {
    const given = new URLSearchParams(query);
    for (const box of boxes) box.checked = !given.get("hide")?.split(",").includes(box.value);
    ruleField.value = given.get("rule") ?? "";
    if (ruleField.selectedIndex < 0) ruleField.value = "";
    textField.value = given.get("text") ?? "";
    filter();
  }

  function followAddress() {
    const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
    const place = id && byId(id);
    setFilters(query);
    for (const each of all(".linked")) each.classList.remove("linked");
    if (!place) return;
    if (place.closest("[hidden]")) {
      setFilters();
      history.replaceState(null, "", address(id));
    }
    place.classList.add("linked");
    place.querySelector(".self")?.focus({ preventScroll: true });
    place.scrollIntoView();
  }

  function showFirstMatch() {
    filter();
    history.replaceState(null, "", address());
    const first = document.querySelector("#nothing:not([hidden]), .model:not([hidden])");
    const { top } = first.getBoundingClientRect();
    if (top < form.getBoundingClientRect().bottom || top > innerHeight / 2) first.scrollIntoView();
  }

  byId("theme").hidden = form.hidden = false;
  byId("theme").addEventListener("click", switchTheme);
  form.addEventListener("input", showFirstMatch);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("hashchange", followAddress);
  addEventListener("resize", filter);
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (link) link.hash = address(link.hash.slice(1).split("?")[0]);
    if (event.target.closest(".reset")) {
      setFilters();
      showFirstMatch();
      textField.focus({ preventScroll: true });
    }
  });
  followAddress();
}

addEventListener("DOMContentLoaded", start);
