// The page's controls and keys. Users' text only ever becomes text nodes.

const percent = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const copyOf = (photo, alt) => Object.assign(new Image(), { src: photo.image.src, alt });

function element(tag, className, ...children) {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

function choice(group, value, choose, text) {
  const radio = Object.assign(document.createElement("input"), { type: "radio", name: group, value });
  radio.addEventListener("change", () => choose(value));
  return element("label", "", radio, element("span", "", text));
}

function check(group, value) {
  for (const radio of group.querySelectorAll("input")) radio.checked = radio.value === String(value);
}

// The bar is drawn against the highest weight, because a softmax over many gives only small ones.
function weighed(label, weight, highest) {
  label.style.setProperty("--share", `${(100 * weight) / (highest || 1)}%`);
  label.append(" ", element("span", "weight", percent(weight)));
  return label;
}

function thumbnail(photo) {
  const link = element("a", "", copyOf(photo, "Photo"), element("span", "", photo.number));
  const sentence = document.getElementById("story").children[photo.number - 1];
  link.href = `#${photo.card.id}`;
  for (const event of ["pointerenter", "focus"]) link.addEventListener(event, () => sentence.classList.add("pointed"));
  for (const event of ["pointerleave", "blur"]) link.addEventListener(event, () => sentence.classList.remove("pointed"));
  return link;
}

function step(by) {
  const place = photos.findIndex(({ card }) => card.contains(document.activeElement));
  const card = photos[place + by]?.card;
  card?.focus({ preventScroll: true });
  card?.scrollIntoView();
}

const pictures = document.querySelectorAll("#book img");
const photos = JSON.parse(document.getElementById("contents").textContent).map((contents, place) => {
  const card = document.getElementById(`photo-${place + 1}`);
  const image = card.querySelector("img");
  image.src = pictures[place].src;
  const aspect = image.getAttribute("width") / image.getAttribute("height");
  image.style.setProperty("--aspect", aspect);
  return { ...contents, number: place + 1, card, image, aspect, find: (selector) => card.querySelector(selector) };
});

const why = document.getElementById("why");
for (const link of document.querySelectorAll("#book .why")) link.addEventListener("click", () => (why.open = true));

const strip = document.querySelector("nav");
strip.style.setProperty("--photos", photos.length);
strip.hidden = photos.length === 1;
strip.append(...photos.map(thumbnail));
if (document.querySelector(".with-concepts")) photos.forEach(setUpConcepts);
const graphs = photos.filter((photo) => photo.objects.length).map(setUpGraph);

let commonView = 0;
function nextView() {
  commonView = (commonView + 1) % VIEWS.length;
  for (const show of graphs) show(VIEWS[commonView]);
}

const KEYS = { n: () => step(1), p: () => step(-1), g: nextView };
document.addEventListener("keydown", (event) => {
  if (why.open && !(event.ctrlKey || event.metaKey || event.altKey)) KEYS[event.key.toLowerCase()]?.();
});
