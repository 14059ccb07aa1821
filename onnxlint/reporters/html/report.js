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

const placeOf = (link) => link.getAttribute("href").slice(1);
const textOf = (parts) => parts.map((part) => part.textContent).join(" ").toLowerCase();

function readModels() {
  const rows = new Map(all("#targets tbody a").map((a) => [placeOf(a), a.closest("tr")]));
  return all(".model").map((card) => {
    const path = card.dataset.file.toLowerCase();
    const read = (element, parts) => ({ element, ...element.dataset, text: `${path} ${textOf(parts)}` });
    const badge = card.querySelector(".verdict");
    const facts = '.trouble, .verdict.clean, .requirements, .proofs > :not([data-state="not asked"])';
    return {
      ...read(card, all(facts, card)),
      name: card.id.replace("model-", ""),
      row: rows.get(card.id),
      badge,
      verdict: { textContent: badge.textContent, className: badge.className },
      hasFailed: Boolean(card.querySelector(".trouble")),
      isGrave: "grave" in card.dataset,
      findings: all(".finding", card).map((article) => read(article, all(".statement", article))),
      accepted: all(".hidden-findings li[id]", card).map((item) => read(item, [item])),
    };
  });
}

function countAnswers() {
  const rows = all("#targets tbody tr:not([hidden])");
  all("#targets .count").forEach((count, column) => {
    const answers = rows.map((row) => row.cells[column].dataset.order).sort();
    const told = (answer) => `${answers.filter((each) => each === answer).length}${answer.slice(1)}`;
    count.textContent = column ? [...new Set(answers)].map(told).join(", ") : counted(rows.length, "model");
  });
}

// By name, or with the models that one target cannot run first.
function sortAnswers(heading) {
  const key = (row) => `${row.cells[heading.cellIndex].dataset.order ?? ""} ${row.cells[0].textContent}`;
  const rows = all("#targets tbody tr").sort((a, b) => key(a).localeCompare(key(b), "en"));
  heading.closest("table").tBodies[0].append(...rows);
  for (const each of all("#targets thead th")) each.ariaSort = each === heading ? "ascending" : null;
}

function start() {
  const form = byId("filters");
  const boxes = all("[name=severity]", form);
  const { rule: ruleField, file: fileField, text: textField, shown: shownField } = form.elements;
  const fields = [ruleField, fileField, textField];
  const models = readModels();
  const total = models.reduce((sum, model) => sum + model.findings.length, 0);
  const hiddenSeverities = () => boxes.filter((box) => !box.checked).map((box) => box.value);

  function filter() {
    const [hidden, rule, file] = [hiddenSeverities(), ruleField.value, fileField.value];
    const words = textField.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (each) => words.every((word) => each.text.includes(word));
    const hasSeverity = (each) => !hidden.includes(each.severity);
    const hasRule = (each) => !rule || each.rule === rule;
    const isChosen = (model) => !file || model.name === file;

    // Each control counts what choosing it would show, under the other filters.
    const matching = models.filter(isChosen).flatMap((model) => model.findings.filter(hasWords));
    for (const box of boxes) {
      const count = matching.filter((each) => hasRule(each) && each.severity === box.value).length;
      box.nextElementSibling.textContent = count;
    }
    for (const option of [...ruleField.options].slice(1)) {
      const count = matching.filter((each) => hasSeverity(each) && each.rule === option.value);
      option.text = `${option.value} (${count.length})`;
    }

    const shown = new Set(matching.filter((each) => hasSeverity(each) && hasRule(each)));
    for (const model of models) {
      for (const each of model.findings) each.element.hidden = !shown.has(each);
      const own = model.findings.filter((each) => shown.has(each));
      const isWanted = !rule && (!hidden.length || (model.isGrave && !hidden.includes("error")));
      const matches = hasWords(model) || model.accepted.some(hasWords);
      model.element.hidden = !isChosen(model) || !(own.length || (isWanted && matches));
      if (model.row) model.row.hidden = model.element.hidden;
      Object.assign(model.badge, model.verdict);
      if (own.length < model.findings.length) retell(model, own);
      showAccepted(model, hasWords(model) ? [] : model.accepted.filter(hasWords));
    }
    for (const pipeline of all(".pipeline")) {
      const members = all("[href]", pipeline.querySelector("svg")).map((link) => byId(placeOf(link)));
      pipeline.hidden = members.length && members.every((card) => card.hidden);
    }
    const rules = new Set([...shown].map((each) => each.rule));
    for (const manual of all(".manual")) manual.hidden = !rules.has(manual.dataset.rule);
    byId("manuals")?.toggleAttribute("hidden", !rules.size);

    const cards = models.filter((model) => !model.element.hidden).length;
    byId("nothing").hidden = cards > 0;
    document.querySelector("details#targets")?.toggleAttribute("hidden", !cards);
    countAnswers();
    byId("shown").hidden = !(hidden.length || rule || file || words.length);
    shownField.value =
      `${shown.size.toLocaleString("en")} of ${counted(total, "finding")}, ` +
      `${cards.toLocaleString("en")} of ${counted(models.length, "model")}`;
    keepClearOfFilters();
  }

  function keepClearOfFilters() {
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
    const tone = model.hasFailed ? "failure" : (own[0]?.severity ?? "unknown");
    model.badge.className = `verdict badge ${tone}`;
  }

  // A search opens the list of hidden findings on those that match, and closes it again.
  function showAccepted(model, matches) {
    const list = model.element.querySelector(".hidden-findings");
    for (const each of model.accepted) each.element.hidden = matches.length && !matches.includes(each);
    if (matches.length || model.isSearched) list.open = model.isSearched = matches.length > 0;
  }

  // An address is `#PLACE?FILTERS`. A query before the `#` would spoil a signed URL.
  function address(place = "") {
    const given = [["hide", hiddenSeverities().join()], ...fields.map((each) => [each.name, each.value])];
    const query = String(new URLSearchParams(given.filter(([, value]) => value)));
    return `#${place}${query && "?"}${query}`;
  }

  // Returns what the address asks for and this report lacks.
  function setFilters(query = "") {
    const given = new URLSearchParams(query);
    for (const box of boxes) box.checked = !given.get("hide")?.split(",").includes(box.value);
    for (const field of fields) field.value = given.get(field.name) ?? "";
    const lacking = fields.filter((field) => field.selectedIndex < 0);
    for (const field of lacking) field.value = "";
    filter();
    return lacking.map((field) => field.name);
  }

  function tellGone(kind) {
    const told = {
      finding: "The linked finding is not in this report. It was mended, or its file or node was renamed.",
      rule: "The linked rule found nothing in this report.",
      model: "The linked model is not in this report.",
      file: "The linked model is not in this report.",
    };
    byId("gone").textContent = Object.hasOwn(told, kind) ? told[kind] : "";
    byId("gone").hidden = !byId("gone").textContent;
  }

  function followAddress() {
    const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
    const place = id && byId(id);
    const [lacking] = setFilters(query);
    tellGone(id && !place ? id.split("-")[0] : !place && lacking);
    for (const each of all(".linked")) each.classList.remove("linked");
    if (place) {
      if (place.closest("[hidden]")) {
        setFilters();
        history.replaceState(history.state, "", address(id));
      }
      place.closest("details")?.setAttribute("open", "");
      place.classList.add("linked");
    }
    if (history.state) {
      // After the browser's own scrolling, which may go to the place that the address names.
      const { top, link } = history.state;
      requestAnimationFrame(() => {
        all("a")[link]?.focus({ preventScroll: true });
        scrollTo(0, top);
      });
    } else if (place) {
      place.querySelector(".self")?.focus({ preventScroll: true });
      place.scrollIntoView();
    } else if (!byId("gone").hidden) {
      scrollTo(0, 0);
    }
  }

  // The browser cannot follow an address with filters, nor come back to where it was left.
  function follow(link) {
    history.replaceState({ top: scrollY, link: all("a").indexOf(link) }, "");
    history.pushState(null, "", address(placeOf(link)));
    followAddress();
  }

  function showFirstMatch() {
    filter();
    tellGone();
    history.replaceState(null, "", address());
    const first = document.querySelector("#nothing:not([hidden]), .model:not([hidden])");
    const { top } = first.getBoundingClientRect();
    if (top < form.getBoundingClientRect().bottom || top > innerHeight / 2) first.scrollIntoView();
  }

  byId("theme").hidden = form.hidden = false;
  byId("theme").addEventListener("click", switchTheme);
  for (const button of all("#targets th button")) {
    button.disabled = false;
    button.addEventListener("click", () => sortAnswers(button.parentElement));
  }
  form.addEventListener("input", showFirstMatch);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", followAddress);
  addEventListener("resize", keepClearOfFilters);
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#"]');
    if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      event.preventDefault();
      follow(link);
    }
    if (event.target.closest(".reset")) {
      setFilters();
      showFirstMatch();
      textField.focus({ preventScroll: true });
    }
  });
  followAddress();
}

addEventListener("DOMContentLoaded", start);
