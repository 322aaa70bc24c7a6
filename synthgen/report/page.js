// The gallery. Names come from users' files, so they only ever enter the page as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const { samples, facets, classes, colours, legends } = JSON.parse(byId("data").textContent);
const BEFORE = "before and after";
const FIRST_ROWS = 4;
const isCrop = (sample) => "class" in sample.facts || Math.max(...sample.size) <= 160;
const areCrops = samples.every(isCrop);
const filters = new Map(); // name -> its select, and the values that a sample has
const switchedOn = new Set();
let matching = [];
let shownRows = 0;
let viewed = 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function tinted(made, colour) {
  made.style.setProperty("--own", colour);
  return made;
}

const layerNames = (sample) => [...Object.keys(sample.layers), ...(sample.boxes ? ["boxes"] : [])];

function box({ corners: [left, top, right, bottom], label, crowd }) {
  const made = element("i", { className: crowd ? "box crowd" : "box", title: classes[label] });
  made.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  made.append(element("span", {}, classes[label]));
  return tinted(made, colours[label]);
}

function picture(sample, labels = switchedOn) {
  const made = element("div", { className: "picture" }, element("img", { src: sample.image, alt: sample.key }));
  made.style.setProperty("--ratio", sample.size[0] / sample.size[1]);
  for (const [name, src] of Object.entries(sample.layers)) {
    if (labels.has(name)) made.append(element("img", { src, alt: name, className: "layer" }));
  }
  if (labels.has("boxes")) (sample.boxes ?? []).forEach((own) => made.append(box(own)));
  return made;
}

const earlier = (sample) => element("img", { src: sample.before.image, alt: "before", className: "before" });
const framed = (content) => element("div", { className: "frame" }, content);
const ingredient = ({ stream, augment }) => (augment ? `${stream}+${augment}` : stream);

function tile(sample, place) {
  const { facts } = sample;
  const details = facets
    .filter((key) => !["stream", "augment"].includes(key) && filters.has(key))
    .filter((key) => !["", "none"].includes(facts[key] ?? ""))
    .map((key) => (typeof facts[key] === "string" ? facts[key] : `${key} ${facts[key]}`));
  const [title, ...rest] = "class" in facts ? [facts.class, ingredient(facts)] : [ingredient(facts), ...details];
  const frames = [...(switchedOn.has(BEFORE) ? [earlier(sample)] : []), picture(sample)].map(framed);
  return element(
    "button",
    { className: "tile", type: "button", title, onclick: () => view(place) },
    element("div", { className: "frames" }, ...frames),
    element("div", { className: "caption" }, element("b", {}, title), element("small", {}, rest.join(" · "))),
  );
}

function legend(shown) {
  const drawn = (sample) => layerNames(sample).filter((name) => switchedOn.has(name));
  const coloured = shown.filter((sample) => drawn(sample).some((name) => name === "mask" || name === "boxes"));
  const labels = [...new Set(coloured.flatMap((sample) => sample.classes))].sort((a, b) => a - b);
  const others = [...new Set(shown.flatMap(drawn))].flatMap((name) => Object.entries(legends[name] ?? {}));
  const entries = [...labels.map((label) => [classes[label], colours[label]]), ...others];
  return entries.map(([name, colour]) => tinted(element("span", {}, name), colour));
}

function showRows(rows) {
  byId("grid").classList.toggle("pairs", switchedOn.has(BEFORE));
  const columns = getComputedStyle(byId("grid")).gridTemplateColumns.split(" ").length;
  const shown = matching.slice(0, rows * columns);
  shownRows = rows;
  byId("grid").replaceChildren(...shown.map(tile));
  byId("legend").replaceChildren(...legend(shown));
  byId("more").hidden = shown.length === matching.length;
  byId("more").onclick = () => showRows(rows * 2);
  byId("matches").textContent = matching.length
    ? `${shown.length.toLocaleString("en")} of ${matching.length.toLocaleString("en")}`
    : "No sample on this page matches.";
}

function refilter(rows = FIRST_ROWS) {
  const chosen = [...filters.values()].filter(({ select }) => select.selectedIndex > 0);
  matching = samples.filter(
    (sample) =>
      (sample.before || !switchedOn.has(BEFORE)) &&
      chosen.every(({ select, values, valuesOf }) => valuesOf(sample).includes(values[select.selectedIndex - 1])),
  );
  for (const { select } of filters.values()) select.classList.toggle("on", select.selectedIndex > 0);
  showRows(rows);
}

function addFilter(name, values, valuesOf, textOf) {
  if (values.length < 2) return;
  const options = values.map((value) => new Option(textOf(value)));
  const select = element("select", { name, onchange: () => refilter() }, new Option("all"), ...options);
  filters.set(name, { select, values, valuesOf });
  byId("filters").append(element("label", {}, element("small", {}, name.replaceAll("_", " ")), select));
}

function addSwitch(name, checked) {
  const onchange = ({ target }) => {
    switchedOn[target.checked ? "add" : "delete"](name);
    // A tint on one side only would pass for the change.
    if (name === BEFORE && target.checked) {
      for (const other of byId("switches").querySelectorAll(":checked")) if (other !== target) other.click();
    }
    refilter(shownRows);
  };
  if (checked) switchedOn.add(name);
  byId("switches").append(element("label", {}, element("input", { type: "checkbox", checked, onchange }), name));
}

function view(place) {
  viewed = (place + matching.length) % matching.length;
  const sample = matching[viewed];
  const figure = (content, caption) => element("figure", {}, framed(content), element("figcaption", {}, caption));
  const labels = layerNames(sample).filter((name) => switchedOn.has(name));
  byId("views").replaceChildren(
    ...(sample.before ? [figure(earlier(sample), `Before: ${sample.before.caption}`)] : []),
    figure(picture(sample, new Set()), `The sample, from ${ingredient(sample.facts)}`),
    ...(labels.length ? [figure(picture(sample), `With ${labels.join(", ")}`)] : []),
  );
  byId("views").style.setProperty("--ratio", sample.size[0] / sample.size[1]);
  byId("views").classList.toggle("strips", sample.size[0] > 2.2 * sample.size[1]);
  byId("viewed").textContent = sample.key;
  byId("viewed-legend").replaceChildren(...legend([sample]));
  const { width, height, ...facts } = sample.facts;
  const rows = Object.entries({ ...facts, size: sample.size.join(" × "), shard: sample.shard })
    .map(([key, value]) => [key, text(value)])
    .filter(([, value]) => value);
  byId("facts").replaceChildren(...rows.flatMap(([key, value]) => [element("dt", {}, key), element("dd", {}, value)]));
  if (!byId("viewer").open) byId("viewer").showModal();
}

function text(value) {
  if (Array.isArray(value)) return value.map(text).join(typeof value[0] === "object" ? "\n" : ", ");
  if (!(value instanceof Object)) return String(value ?? "");
  return Object.entries(value).map(([key, inner]) => `${key} ${text(inner)}`).join(" · ");
}

const inOrder = new Intl.Collator("en", { numeric: true }).compare;
addFilter("class", [...classes.keys()], (sample) => sample.classes, (label) => classes[label]);
for (const key of facets) {
  const valueOf = (sample) => String(sample.facts[key] ?? "");
  const values = [...new Set(samples.map(valueOf))].sort(inOrder);
  addFilter(key, values, (sample) => [valueOf(sample)], (value) => value || "(none)");
}
// All overlays at once would hide the picture, so it starts with the uppermost, and boxes.
const overlays = [...new Set(samples.flatMap((sample) => Object.keys(sample.layers)))];
for (const name of overlays) addSwitch(name, name === overlays.at(-1) && name !== "depth");
if (samples.some((sample) => sample.boxes)) addSwitch("boxes", true);
if (samples.some((sample) => sample.before)) addSwitch(BEFORE, false);

byId("classes")?.addEventListener("click", ({ target }) => {
  const row = target.closest("[data-class]");
  if (!row || !filters.has("class")) return;
  filters.get("class").select.selectedIndex = Number(row.dataset.class) + 1;
  refilter();
  byId("samples").scrollIntoView();
});
byId("previous").onclick = () => view(viewed - 1);
byId("next").onclick = () => view(viewed + 1);
byId("close").onclick = () => byId("viewer").close();
byId("viewer").onkeydown = ({ key }) => ({ ArrowLeft: byId("previous"), ArrowRight: byId("next") })[key]?.click();

const ratios = samples.map(({ size }) => size[0] / size[1]).sort((a, b) => a - b);
byId("grid").style.setProperty("--cell", areCrops ? 1 : Math.min(4, Math.max(0.5, ratios[ratios.length >> 1])));
document.body.classList.toggle("crops", areCrops);
refilter();
