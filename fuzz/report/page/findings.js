// The findings by severity, each of which opens into its picture and its repro.
const GROUP_WORDS = {
  critical: "wrong results, with no error",
  high: "crashes and hangs; wrong results of private and backward operators",
  medium: "broken promises and internal errors; crashes of private and backward operators",
  low: "refusals that disagree, special values, and lesser faults of private operators",
  fixed: "in the baseline, and not found again",
  "not checked": "in the baseline, and not looked for well enough to say",
};
const GROUPS = [...report.severities, ...(report.baseline_versions ? ["fixed", "not checked"] : [])];
const STANDINGS = ["new", "fixed", "not checked", "unchanged", "known", "advice"];
const FINDINGS_AT_FIRST = 20;

const findingLink = (finding) => element("a", { href: `#findings/${finding.id}` }, finding.title);
const isGone = (finding) => finding.standing === "fixed" || finding.standing === "not checked";
const groupOf = (finding) => (isGone(finding) ? finding.standing : finding.severity);

async function copyText(text, button) {
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page that is served without TLS has no clipboard object.
    const area = element("textarea", { readonly: "" }, text);
    button.after(area);
    area.select();
    isCopied = document.execCommand("copy");
    area.remove();
    button.focus();
  }
  button.textContent = isCopied ? "Copied" : "Could not copy";
}

function copyButton(words, text) {
  const onclick = () => copyText(text, button);
  const onblur = () => (button.textContent = words);
  const button = element("button", { class: "plain", "aria-live": "polite", onclick, onblur }, words);
  return button;
}

function reproBlock(finding) {
  const name = finding.repro.split("/").pop();
  const text = element("pre", { class: "repro" }, finding.snippet || finding.source);
  const toggle = (event) => {
    const isWhole = event.currentTarget.getAttribute("aria-expanded") !== "true";
    event.currentTarget.setAttribute("aria-expanded", isWhole);
    event.currentTarget.textContent = isWhole ? "Show the essential lines" : "Show the whole program";
    text.textContent = isWhole ? finding.source : finding.snippet;
  };
  return element("div", {},
    element("div", { class: "caption" },
      element("h3", {}, "Repro"),
      finding.source && copyButton(`Copy ${name}`, finding.source),
      finding.source && finding.snippet &&
        element("button", { class: "plain", "aria-expanded": false, onclick: toggle }, "Show the whole program")),
    text.textContent && text,
    !finding.source && quiet("The whole program is not in this page: see ", element("code", {}, finding.repro)));
}

function seenOn(finding) {
  const runs = (report.runs ?? []).filter((run) => finding.runs?.includes(run.id));
  if (runs.length === 0) return "";
  const versions = new Set(runs.map((run) => versionsWords(run.versions)));
  return ` Seen in ${runs.length} of ${report.runs.length} runs (${[...versions].join("; ")}).`;
}

function relativesOf(finding) {
  const relatives = report.findings.filter((other) =>
    !isGone(other) && (other.duplicate_of === finding.id || other.id === finding.duplicate_of));
  return relatives.length > 0 && element("div", {},
    element("h3", {}, "Probably of the same cause"),
    element("ul", {}, relatives.map((other) => element("li", {}, findingLink(other)))));
}

function accountOf(finding) {
  const replayed = report.replay?.causes.find((cause) => cause.id === finding.id);
  return element("div", { class: "account" },
    finding.change_note && element("p", {}, tag(finding.change), " ", finding.change_note),
    finding.known_reason && element("p", {}, tag("known"), " ", finding.known_reason),
    finding.detail && element("pre", { class: "detail" }, finding.detail),
    finding.picture && drawPicture(finding.picture),
    reproBlock(finding),
    relativesOf(finding),
    element("div", {},
      element("div", { class: "caption" }, element("h3", {}, "Replay"), copyButton("Copy the command", finding.replay)),
      element("pre", {}, finding.replay)),
    quiet(element("code", {}, finding.operator), ` on ${finding.device}`,
      finding.dtypes.length > 0 && `, in ${finding.dtypes.join(", ")}`, ".",
      !finding.fully_shrunk && " The case is not fully shrunk.",
      replayed && ` ${counted(replayed.cases, "replayed case")} showed it.`,
      seenOn(finding), " ", element("a", { href: `#findings/${finding.id}` }, finding.id)));
}

function titleOf({ title, family }) {
  return title.startsWith(`${family}: `) ? [element("code", {}, family), title.slice(family.length)] : title;
}

function drawFinding(finding, isOpen) {
  const row = element("details", { class: "finding", "data-id": finding.id },
    element("summary", {},
      element("span", { class: "title" }, titleOf(finding)),
      isGone(finding)
        ? tag(finding.severity)
        : (finding.standing !== "new" || report.baseline_versions) && tag(finding.standing),
      tag(finding.property, "property")));
  // Most are never opened.
  const complete = () => {
    if (row.childElementCount === 1) row.append(accountOf(finding));
  };
  row.addEventListener("toggle", () => {
    complete();
    centrePicture(row);
  });
  if (isOpen) complete();
  row.open = isOpen;
  return row;
}

function drawGroup(group, findings, isOpen) {
  if (findings.length === 0) return null;
  const list = element("div");
  const more = showFirst(list, findings, FINDINGS_AT_FIRST, (finding) => drawFinding(finding, isOpen));
  const words = ` ${counted(findings.length, "finding")}: ${GROUP_WORDS[group]}`;
  return [element("h2", {}, tag(group), element("span", { class: "quiet" }, words)), list, more];
}

function savedFindings() {
  const byId = new Map(report.findings.map((finding) => [finding.id, finding]));
  const now = (saved) => saved.now.map((id) => element("div", {}, byId.has(id) ? findingLink(byId.get(id)) : id));
  return listing("Saved findings, replayed", ["Outcome", "Finding", "Now", "Cases"],
    (report.replay?.saved_findings ?? []).map((saved) =>
      [tag(saved.status), saved.title || saved.id, saved.reason ?? now(saved), saved.cases]), 10);
}

// Gives the function that shows one finding, by its id.
function buildFindings(view) {
  const all = report.findings.toSorted((a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing));
  if (all.length === 0) {
    fill(view, {}, [savedFindings(), element("h2", {}, "No findings"),
      quiet("See ", element("a", { href: "#operators" }, "what was checked"), " and ",
        element("a", { href: "#skips" }, "what was skipped"), ".")]);
    return () => {};
  }
  const leads = all.filter((finding) => !finding.duplicate_of || isGone(finding));
  const texts = new Map(all.map((f) =>
    [f, [f.id, f.title, f.operator, f.property, f.kind, f.detail, ...f.dtypes].join(" ").toLowerCase()]));
  const filter = (field, label, order) => {
    const counts = countsBy(leads, (finding) => finding[field]);
    const values = [...new Set([...order, ...counts.keys()])].filter((value) => counts.has(value));
    const choices = values.map((value) => [value, `${value} (${grouped(counts.get(value))})`]);
    return Object.assign(menu(label, [["", `Any ${label.toLowerCase()}`], ...choices], show), { name: field });
  };
  const search = searchBox("Search the findings", show);
  const menus = [
    filter("standing", "Status", STANDINGS),
    filter("property", "Property", report.properties),
  ];
  // A tile counts the findings of its group that the other filters leave, and shows only those.
  let onlyGroup = "";
  const tiles = GROUPS.map((group) => {
    const onclick = () => {
      onlyGroup = onlyGroup === group ? "" : group;
      show();
    };
    return element("button", { class: tag(group).className, onclick }, element("strong"), group);
  });
  const status = element("p", { class: "quiet", role: "status" });
  const groups = element("div");

  function show() {
    const matches = matcher(search.value);
    // A duplicate is listed under its lead, and on its own only where it is searched for.
    const left = (search.value ? all : leads).filter((finding) =>
      matches(texts.get(finding)) && menus.every(({ name, value }) => !value || finding[name] === value));
    const chosen = left.filter((finding) => !onlyGroup || groupOf(finding) === onlyGroup);
    const counts = countsBy(left, groupOf);
    GROUPS.forEach((group, k) => {
      tiles[k].firstChild.textContent = grouped(counts.get(group) ?? 0);
      tiles[k].setAttribute("aria-pressed", group === onlyGroup);
    });
    status.textContent = chosen.length < leads.length ? `${grouped(chosen.length)} of ${counted(leads.length, "finding")}` : "";
    replaceContent(groups, GROUPS.map((group) =>
      drawGroup(group, chosen.filter((finding) => groupOf(finding) === group), chosen.length <= 3)));
  }

  fill(view, {}, [
    savedFindings(), element("div", { class: "tiles", role: "group", "aria-label": "Severity" }, tiles),
    element("div", { class: "controls" }, search, menus), status, groups,
  ]);
  show();
  return (id) => {
    for (const node of menus) node.value = "";
    onlyGroup = "";
    search.value = id;
    show();
    groups.querySelector("summary")?.focus();
  };
}
