// A photo's scene graph: the drawing over it, and the lists under it.
"use strict";

const VIEWS = ["Surest", "All", "Hidden"];
const SUREST_OBJECTS = 6;
const SUREST_RELATIONS = 5;
const TAG_HEIGHT = 18;
const TAG_LETTERS = 22;
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "600 12px system-ui, sans-serif";

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function coloured(node, object) {
  // Steps of the golden angle keep any number of hues apart.
  node.style.setProperty("--colour", `hsl(${45 + object.place * 137.5} 90% 72%)`);
  return node;
}

// A tag is a label on the drawing. Its x and y are its centre, in pixels.
const tagOf = (text) => ({ text, width: ruler.measureText(text).width + 10 });
const shortened = (text) => ([...text].length > TAG_LETTERS ? `${[...text].slice(0, TAG_LETTERS).join("")}…` : text);
const apart = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const covers = (tag, { x, y, width = 0 }, height = 0) =>
  Math.abs(tag.x - x) < (tag.width + width) / 2 + 2 && Math.abs(tag.y - y) < (TAG_HEIGHT + height) / 2 + 2;
const isFree = (tag, tags) => !tags.some((other) => covers(other, tag, TAG_HEIGHT));

function within(stage, tag, x, y) {
  const clamp = (value, half, size) => Math.max(half, Math.min(size - half, value));
  return { ...tag, x: clamp(x, tag.width / 2, stage.width), y: clamp(y, TAG_HEIGHT / 2, stage.height) };
}

function drawnTag(tag, kind) {
  const { x, y, width, text } = tag;
  const back = shape("rect", { x: x - width / 2, y: y - TAG_HEIGHT / 2, width, height: TAG_HEIGHT, rx: 4 });
  return shape("g", { class: kind }, back, shape("text", { x, y }, text));
}

// The free place on the box's edge that leaves most room for arrows. None if all are taken.
function placeOnBox(stage, tag, box, tags) {
  const places = [];
  for (const row of [0, 1, 2]) {
    for (const down of [0, 1, 0.5, 0.25, 0.75]) {
      const across = row || down % 1 === 0 ? [0, 1, 0.5] : [0, 1];
      const outwards = row * (TAG_HEIGHT + 2.5) + (down % 1 ? 0 : TAG_HEIGHT / 2);
      const y = box.y + down * box.height + (down < 0.5 ? -outwards : outwards);
      // A tag at the box's side hides part of the object, and one in an outer row may seem another's.
      const cost = 200 * row + (down % 1 ? 40 : 0);
      for (const share of across) {
        places.push({ ...within(stage, tag, box.x + tag.width / 2 + share * (box.width - tag.width), y), cost });
      }
    }
  }
  const merit = (place) => Math.min(170, ...tags.map((other) => apart(place, other))) - place.cost;
  return places.filter((place) => isFree(place, tags)).sort((a, b) => merit(b) - merit(a))[0];
}

// The points of a bent line between two tags, less those under them.
function curve(stage, from, to, bend) {
  const swing = bend / apart(from, to);
  const [x, y] = [(from.x + to.x) / 2 + (to.y - from.y) * swing, (from.y + to.y) / 2 - (to.x - from.x) * swing];
  const points = Array.from({ length: 61 }, (_, step) => {
    const t = step / 60;
    const mix = (start, middle, end) => (1 - t) ** 2 * start + 2 * t * (1 - t) * middle + t ** 2 * end;
    return within(stage, { width: 4 }, mix(from.x, x, to.x), mix(from.y, y, to.y));
  });
  return points.filter((point) => !covers(from, point) && !covers(to, point));
}

// The straightest arrow with room for its tag. Where there is none, it goes without.
function route(stage, tag, from, to, tags) {
  const curves = [44, -44, 80, -80, 120, -120].map((bend) => curve(stage, from, to, bend)).filter((points) => points.length > 3);
  for (const points of curves) {
    for (const share of [0.5, 0.35, 0.65, 0.2]) {
      const { x, y } = points[Math.floor(share * points.length)];
      const placed = within(stage, tag, x, y);
      if (isFree(placed, tags) && !covers(placed, { ...points.at(-1), width: 16 }, 16)) return { points, placed };
    }
  }
  return { points: curves[0] };
}

function drawnArrow(points) {
  const [before, tip] = [points.at(-3), points.at(-1)];
  const angle = Math.atan2(tip.y - before.y, tip.x - before.x);
  const barb = (turn) => `${tip.x - 8 * Math.cos(angle + turn)},${tip.y - 8 * Math.sin(angle + turn)}`;
  const line = points.map(({ x, y }) => `${x},${y}`).join(" ");
  return shape("path", { class: "arrow", d: `M${line} M${barb(0.45)} ${tip.x},${tip.y} ${barb(-0.45)}` });
}

// Each object's tag, by its place. The tags lose their weights if that makes room for more of them.
function placeTags(stage, boxes) {
  const area = ([, box]) => box.width * box.height;
  const attempt = (weighted) => {
    const tags = new Map();
    // Small boxes choose first, as they have the fewest places for a tag.
    for (const [object, box] of [...boxes].sort((a, b) => area(a) - area(b))) {
      const weight = weighted && object.attention !== null ? ` · ${percent(object.attention)}` : "";
      const tag = placeOnBox(stage, tagOf(shortened(object.name) + weight), box, [...tags.values()]);
      if (tag) tags.set(object.place, tag);
    }
    return tags;
  };
  const [full, brief] = [attempt(true), attempt(false)];
  return full.size < brief.size ? brief : full;
}

// Returns how many objects and relations found no room for a tag.
function drawGraph(photo, objects, relations, choose) {
  const svg = photo.find("svg");
  const [stage, image] = [svg.getBoundingClientRect(), photo.image.getBoundingClientRect()];
  if (!stage.width) return 0; // the explanations are closed, and opening them draws again
  const inPixels = ([left, top, right, bottom]) => ({
    x: image.x - stage.x + left * image.width,
    y: image.y - stage.y + top * image.height,
    width: (right - left) * image.width,
    height: (bottom - top) * image.height,
  });
  const boxes = objects.map((object) => [object, inPixels(object.box)]);
  const tags = placeTags(stage, boxes);
  const outlines = boxes.map(([object, box]) => coloured(shape("rect", { class: "box", rx: 2, ...box }), object));
  const labels = [...tags].map(([place, tag]) => {
    const label = coloured(drawnTag(tag, "object"), photo.objects[place]);
    label.addEventListener("click", () => choose(place));
    return label;
  });
  const arrows = [];
  const taken = [...tags.values()];
  for (const { subject, object, label } of relations) {
    if (!tags.has(subject) || !tags.has(object)) continue;
    const { points, placed } = route(stage, tagOf(shortened(label)), tags.get(subject), tags.get(object), taken);
    if (points) arrows.push(drawnArrow(points));
    if (!placed) continue;
    taken.push(placed);
    labels.push(drawnTag(placed, "predicate"));
  }
  svg.classList.toggle("crowded", relations.length > 2 * SUREST_RELATIONS);
  const haloed = (line) => {
    const halo = line.cloneNode();
    halo.setAttribute("class", "halo");
    return [halo, line];
  };
  svg.replaceChildren(...[...outlines, ...arrows].flatMap(haloed), ...labels);
  return objects.length + relations.length - labels.length;
}

// A view is one of VIEWS, or the place of the one object whose relations are wanted.
function partInView({ objects, relations }, view) {
  if (view === "All") return [objects, relations];
  if (view === "Hidden") return [[], []];
  if (view === "Surest") {
    const surest = [...objects].sort((a, b) => b.score - a.score).slice(0, SUREST_OBJECTS);
    const among = relations.filter((each) => surest.includes(objects[each.subject]) && surest.includes(objects[each.object]));
    return [surest, among.slice(0, SUREST_RELATIONS)];
  }
  const own = relations.filter((each) => each.subject === view || each.object === view);
  const places = new Set([view, ...own.flatMap((each) => [each.subject, each.object])]);
  return [objects.filter((each) => places.has(each.place)), own];
}

function listRelations(photo, relations, about) {
  const name = (place) => photo.objects[place].name;
  const item = ({ subject, object, label, score }) =>
    element("li", "", `${name(subject)} `, element("b", "", label), ` ${name(object)} `, element("span", "hint", percent(score)));
  photo.find(".relations").hidden = !relations.length;
  photo.find(".relations summary").textContent = counted(relations.length, "relation") + about;
  photo.find(".relations ul").replaceChildren(...relations.map(item));
}

// Returns the function that changes the view.
function setUpGraph(photo) {
  photo.objects.forEach((object, place) => {
    const alike = photo.objects.filter((other) => other.label === object.label);
    Object.assign(object, { place, name: alike.length > 1 ? `${object.label} ${alike.indexOf(object) + 1}` : object.label });
  });
  const group = `view-${photo.number}`;
  let view;

  function draw() {
    const [objects, relations] = partInView(photo, view);
    const untagged = drawGraph(photo, objects, relations, (place) => show(place === view ? VIEWS[0] : place));
    photo.find(".drawn").textContent =
      `${objects.length} of ${counted(photo.objects.length, "object")}, ` +
      `${relations.length} of ${counted(photo.relations.length, "relation")}. ` +
      (untagged ? `No room for ${counted(untagged, "label")}: choose an object.` : "Choose an object to single it out.");
  }

  function show(chosen) {
    view = chosen;
    check(photo.find(".graph"), view);
    if (VIEWS.includes(view)) listRelations(photo, photo.relations, "");
    else listRelations(photo, partInView(photo, view)[1], ` of ${photo.objects[view].name}`);
    draw();
  }

  const weight = (object) => object.attention ?? object.score;
  const ranked = [...photo.objects].sort((a, b) => weight(b) - weight(a));
  const bar = (object) => weighed(choice(group, object.place, show, object.name), weight(object), weight(ranked[0]));
  photo.find(".views").append(...VIEWS.map((name) => choice(group, name, show, name)));
  photo.find(".objects").append(...ranked.map((object) => coloured(bar(object), object)));
  // On a phone the list would part the photo from its sentence.
  photo.find(".graph details").open = matchMedia("(width > 52rem)").matches;
  show(VIEWS[0]);
  new ResizeObserver(draw).observe(photo.find(".stage"));
  return show;
}
