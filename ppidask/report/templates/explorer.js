"use strict";
// Names reach the page only as text nodes, never as markup.
(() => {
  const PAGE_ROWS = 15;
  const STATUS = ["new", "reported", "known", "negative"];
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("explorer-data").textContent);
  const unpack = (key, Kind) =>
    new Kind(Uint8Array.from(atob(data[key]), (letter) => letter.charCodeAt(0)).buffer);

  function make(tag, attributes = {}, ...children) {
    const drawn = ["g", "line", "circle", "text", "title"].includes(tag);
    const element = drawn
      ? document.createElementNS(byId("picture").namespaceURI, tag)
      : document.createElement(tag);
    for (const [key, value] of Object.entries(attributes)) {
      if (key === "onclick") element.addEventListener("click", value);
      else element.setAttribute(key, value);
    }
    element.append(...children);
    return element;
  }

  const trained = data.modules.length > 0;
  const hasProbability = data.priorOdds !== null;
  const label = (protein) => data.genes[protein] || data.names[protein];
  const idsOf = (protein) => [data.names[protein], label(protein)].map((id) => id.toLowerCase());
  const number = (value) =>
    value.toLocaleString("en", Math.abs(value) < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

  const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 2 });
  const short = (value) => (value < 0.01 ? value.toExponential(0) : compact.format(value));

  function probability(score) {
    const odds = score * data.priorOdds;
    const percent = (100 * odds) / (1 + odds);
    return percent > 99.9 ? ">99.9%" : percent < 0.1 ? "<0.1%" : `${percent.toFixed(1)}%`;
  }

  // The table

  const cells = unpack("pairs", Uint32Array);
  const scores = unpack("scores", Float32Array);
  const width = 1 + data.modules.length;
  const pairs = Array.from({ length: cells.length / 4 }, (_, row) => {
    const [rank, a, b, status] = cells.subarray(4 * row, 4 * row + 4);
    const [score, ...ratios] = scores.subarray(width * row, width * (row + 1));
    return { rank, a, b, status, score, ratios, evidence: data.evidence[row] };
  });

  function proteinCell(protein) {
    const onclick = (event) => {
      event.stopPropagation();
      choose(protein);
      byId("neighbourhood").scrollIntoView({ block: "nearest" });
    };
    return make("td", {}, make("button", { onclick, title: data.names[protein] }, label(protein)));
  }

  function ratioCell(ratio, module) {
    const cell = make("td", { class: "number ratio" }, short(ratio));
    if (module === "adjustment") return cell; // no evidence for or against
    const strength = Math.min(Math.abs(Math.log10(ratio)) / 6, 0.45);
    cell.style.background = `rgb(${ratio > 1 ? "59 143 204" : "221 115 39"} / ${strength})`;
    return cell;
  }

  const numberCell = (text) => make("td", { class: "number" }, text);
  const columns = [
    { title: "Rank", kind: "number", rising: true, key: (p) => p.rank, cell: (p) => numberCell(p.rank.toLocaleString("en")) },
    { title: "Protein A", rising: true, key: (p) => label(p.a), cell: (p) => proteinCell(p.a) },
    { title: "Protein B", rising: true, key: (p) => label(p.b), cell: (p) => proteinCell(p.b) },
    { title: "Status", rising: true, key: (p) => p.status, cell: (p) => make("td", { class: STATUS[p.status] }, STATUS[p.status]) },
    hasProbability && { title: "Probability", kind: "number", key: (p) => p.score, cell: (p) => numberCell(probability(p.score)) },
    { title: "Score", kind: "number", key: (p) => p.score, cell: (p) => numberCell(trained && p.score >= 1e4 ? short(p.score) : number(p.score)) },
    ...data.modules.map((title, at) => (
      { title, kind: "number ratio", key: (p) => p.ratios[at], cell: (p) => ratioCell(p.ratios[at], title) }
    )),
  ].filter(Boolean);
  const view = { column: columns[0], rising: true, page: 0 };

  function toggleEvidence(row, pair) {
    if (row.nextSibling?.className === "evidence") return row.nextSibling.remove();
    const lines = Object.entries(pair.evidence ?? {})
      .filter(([, findings]) => findings.length)
      .map(([module, findings]) => make("div", {}, make("b", {}, `${module}: `), findings.join("; ")));
    const quote = (name) => (/^[\w.-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);
    const command = `ppidask explain RUN ${quote(data.names[pair.a])} ${quote(data.names[pair.b])}`;
    const lead = lines.length ? "" : "This page spells out only the first pairs' evidence. For this pair's, run ";
    lines.push(make("div", {}, lead, make("code", {}, command)));
    row.after(make("tr", { class: "evidence" }, make("td", { colspan: columns.length }, ...lines)));
  }

  function drawTable() {
    const search = byId("search").value.trim().toLowerCase();
    const words = search.split(/[\s,]+/).filter(Boolean);
    const matches = (pair) =>
      words.every((word) => [...idsOf(pair.a), ...idsOf(pair.b)].some((id) => id.includes(word)));
    const found = pairs.filter((pair) => matches(pair) && !(byId("only-new").checked && pair.status));
    const { key } = view.column;
    found.sort((p, q) => (view.rising ? 1 : -1) * ((key(p) > key(q)) - (key(p) < key(q))));
    const start = view.page * PAGE_ROWS;
    const shown = found.slice(start, start + PAGE_ROWS);
    byId("pairs").tBodies[0].replaceChildren(...shown.map((pair) => {
      const row = make("tr", { class: "pair", tabindex: 0 }, ...columns.map((column) => column.cell(pair)));
      row.onclick = () => toggleEvidence(row, pair);
      row.onkeydown = (event) => event.key === "Enter" && event.target === row && row.click();
      return row;
    }));
    for (const column of columns) {
      const order = view.rising ? "ascending" : "descending";
      column.heading.setAttribute("aria-sort", column === view.column ? order : "none");
    }
    const pictured = find(search) >= 0 ? " The picture below shows its best partners." : "";
    byId("count").textContent = found.length
      ? `${number(start + 1)} to ${number(start + shown.length)} of ${number(found.length)}`
      : `No such pair in this table.${pictured}`;
    byId("previous").disabled = !view.page;
    byId("next").disabled = start + PAGE_ROWS >= found.length;
  }

  function show(changes) {
    Object.assign(view, { page: 0 }, changes);
    drawTable();
  }

  // The picture

  const degrees = unpack("degrees", Uint8Array);
  const partners = unpack("partners", Uint32Array);
  const partnerScores = unpack("partnerScores", Float32Array);
  const starts = [0];
  for (const degree of degrees) starts.push(starts.at(-1) + degree);
  const partnersOf = (protein) =>
    Array.from({ length: degrees[protein] }, (_, place) => {
      const at = starts[protein] + place;
      return { protein: partners[at] >> 2, status: STATUS[partners[at] & 3], score: partnerScores[at] };
    });

  const byLowerCase = new Map();
  data.names.forEach((_, protein) => byLowerCase.set(label(protein).toLowerCase(), protein));
  data.names.forEach((name, protein) => byLowerCase.set(name.toLowerCase(), protein));
  function find(text) {
    const exact = data.names.indexOf(text.trim());
    return exact >= 0 ? exact : byLowerCase.get(text.trim().toLowerCase()) ?? -1;
  }

  function node({ protein, x, y, status }, detail) {
    const below = y > 50;
    const at = { x: `${x}%`, y: `${y}%` };
    return make("g", { class: status, onclick: () => choose(protein) },
      make("title", {}, data.names[protein]),
      make("circle", { cx: at.x, cy: at.y, r: detail ? 7 : 10, fill: "currentColor" }),
      make("text", { ...at, dy: below ? 21 : detail ? -24 : -16 }, label(protein)),
      make("text", { ...at, dy: below ? 34 : -11, class: "small" }, detail));
  }

  function drawPicture(protein) {
    const centre = { protein, x: 50, y: 50, status: "centre" };
    const room = byId("picture").clientWidth < 500 ? 10 : undefined;
    const ring = partnersOf(protein).slice(0, room).map((partner, place, all) => {
      const angle = (2 * Math.PI * place) / all.length;
      return { ...partner, x: 50 + 41 * Math.sin(angle), y: 50 - 39 * Math.cos(angle) };
    });
    const line = (from, to, attributes) =>
      make("line", { x1: `${from.x}%`, y1: `${from.y}%`, x2: `${to.x}%`, y2: `${to.y}%`, ...attributes });
    const between = ring.flatMap((one) => {
      const own = new Set(partnersOf(one.protein).map((partner) => partner.protein));
      return ring.filter((other) => own.has(other.protein)).map((other) => line(one, other, { class: "faint" }));
    });
    byId("picture").replaceChildren(
      ...between,
      ...ring.map((partner) => line(centre, partner, { class: partner.status, "stroke-width": 2 })),
      ...ring.map((partner) => node(partner, (hasProbability ? probability : number)(partner.score))),
      node(centre, ""));
    byId("no-protein").textContent = ring.length ? "" : "Its partners are not in this page: use ppidask query.";
  }

  function choose(protein) {
    byId("protein").value = label(protein);
    drawPicture(protein);
  }

  byId("protein").oninput = ({ target }) => {
    const start = target.value.trim().toLowerCase();
    const near = [...byLowerCase].filter(([id]) => id.startsWith(start)).slice(0, 20);
    const labels = new Set(near.map(([, protein]) => label(protein)));
    byId("suggestions").replaceChildren(...[...labels].map((value) => make("option", { value })));
    if (find(target.value) >= 0) drawPicture(find(target.value));
    else byId("no-protein").textContent = near.length ? "" : "No such name here. ppidask query also knows aliases.";
  };
  byId("search").oninput = ({ target }) => {
    show({});
    if (find(target.value) >= 0) choose(find(target.value));
  };
  byId("only-new").onchange = () => show({});
  byId("previous").onclick = () => show({ page: view.page - 1 });
  byId("next").onclick = () => show({ page: view.page + 1 });
  for (const column of columns) {
    const onclick = () => show({ column, rising: column === view.column ? !view.rising : !!column.rising });
    column.heading = make("th", { class: column.kind ?? "" }, make("button", { onclick }, column.title));
    byId("pairs").tHead.rows[0].append(column.heading);
  }
  drawTable();
  choose((pairs.find((pair) => !pair.status) ?? pairs[0])?.a ?? 0);
})();
