// From a word to the concepts that it attended to, and from a concept to its rule's heat maps.

const FIRST_CONCEPTS = 14;
const COLD_TO_HOT = [[12, 10, 40], [95, 25, 110], [200, 60, 80], [248, 150, 30], [252, 250, 180]];

const conceptOf = (photo, word) => photo.concepts.find((concept) => concept.word === word);

// The photo itself if it has the concept, and else the one with the surest rule for it.
function sourceOf(word, photo) {
  const confidence = (each) => conceptOf(each, word).confidence;
  const holders = photos.filter((each) => conceptOf(each, word));
  return holders.includes(photo) ? photo : holders.sort((a, b) => confidence(b) - confidence(a))[0];
}

function heatColour(heat) {
  const position = heat * (COLD_TO_HOT.length - 1);
  const [low, high] = [COLD_TO_HOT[Math.floor(position)], COLD_TO_HOT[Math.ceil(position)]];
  return [...low.map((value, part) => value + (high[part] - value) * (position % 1)), 255];
}

// Tinted, because a plain black mask cannot be told from the dark parts of a photo.
const maskColour = (heat) => [...heatColour(heat).slice(0, 3), 190 - 100 * heat];

// A pixel for each cell. The browser's scaling is the interpolation.
function painted(grid, kind, colour) {
  const heats = [...atob(grid.cells)].map((cell) => cell.charCodeAt(0) / 255);
  const pixels = new ImageData(Uint8ClampedArray.from(heats.flatMap(colour)), grid.width);
  const canvas = Object.assign(element("canvas", kind), { width: pixels.width, height: pixels.height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return canvas;
}

// A seen word is its own channel, and so has a name.
function channelFigure(source, channel, word) {
  const grid = source.heat_maps[channel];
  const masked = element("div", "masked", copyOf(source, `Where ${word ?? `channel ${channel}`} fires in photo ${source.number}`), painted(grid, "mask", maskColour));
  return element("figure", "", element("figcaption", "", word ? `Where “${word}” is seen` : `Channel ${channel}`), painted(grid, "map", heatColour), masked);
}

function statement({ word, channels, count, antecedent_count: total, confidence, reasons, named_by: namer, channel_names: names }) {
  const conclusion = (premise) => element("h3", "", `${premise} ⇒ `, element("b", "", word));
  const photosWith = (some, all, these) => `${some.toLocaleString("en")} of ${counted(all, "training photo")} with ${these} had the word.`;
  if (namer) return [conclusion(channels.length ? "Seen" : "A name"), element("p", "", `From ${namer}, with a score of ${percent(confidence)}.`)];
  if (names.length) {
    return [conclusion(names.join(" + ")), element("p", "", `Confidence ${percent(confidence)}: ${photosWith(count, total, names.length > 1 ? "these" : "this")}`)];
  }
  const [noun, these] = channels.length > 1 ? ["Channels", "these channels"] : ["Channel", "this channel"];
  if (!reasons.length) {
    const rule = [conclusion(`${noun} ${channels.join(" + ")}`), element("p", "", `Confidence ${percent(count / total)}: ${photosWith(count, total, these)}`)];
    const isCalibrated = Math.abs(confidence - count / total) > 0.005;
    return isCalibrated ? [...rule, element("p", "", `Score ${percent(confidence)}, from all the rules that fired for this word.`)] : rule;
  }
  return [
    conclusion(`${noun} ${channels.join(", ")}`),
    element("p", "", `Score ${percent(confidence)}. Of the rules that fired, these added most:`),
    ...reasons.map((each) => element("p", "", `Channel ${each.channel} added ${percent(each.adds)}: ${photosWith(each.count, each.antecedent_count, "it")}`)),
  ];
}

function showRule(photo, word) {
  const source = sourceOf(word, photo);
  photo.find(".rule").hidden = !source;
  if (!source) return;
  const { channels, named_by: namer, channel_names: names } = conceptOf(source, word);
  const lines = statement(conceptOf(source, word));
  if (source !== photo) {
    const link = Object.assign(element("a", "", `photo ${source.number}`), { href: `#${source.card.id}` });
    lines.push(element("p", "pooled", "This concept comes from ", link, ": the model pools the concepts of all the photos."));
  }
  const mapped = channels.filter((channel) => channel in source.heat_maps);
  if (channels.length && !mapped.length) lines.push(element("p", "hint", "This model’s backbone gives no heat maps."));
  photo.find(".statement").replaceChildren(...lines);
  const figures = photo.find(".channels");
  figures.style.setProperty("--aspect", Math.max(source.aspect, 0.4));
  figures.style.setProperty("--count", mapped.length);
  figures.style.setProperty("--least", `${Math.min(14, Math.max(5, 5.75 * source.aspect ** 0.8))}rem`);
  figures.replaceChildren(...mapped.map((channel) => channelFigure(source, channel, namer ? word : names[channels.indexOf(channel)])));
}

function showConcept(photo, word) {
  const own = photo.find(".concepts");
  check(photo.find(".attended"), word);
  if (own) check(own, word);
  showRule(photo, word);
}

function showWord(photo, place) {
  const { piece, attention, others: [count, weight] } = photo.words[place];
  const bar = ([word, share]) => {
    const label = choice(`attended-${photo.number}`, word, () => showConcept(photo, word), word);
    const source = sourceOf(word, photo);
    if (source && source !== photo) label.append(" ", element("small", "", `photo ${source.number}`));
    return weighed(label, share, attention[0][1]);
  };
  check(photo.find(".sentence"), place);
  photo.find(".attention").hidden = false;
  photo.find(".attention h3").textContent = `${attention.length ? "Concepts" : "No concept was"} attended to for “${piece.trim()}”`;
  photo.find(".attended").replaceChildren(...attention.map(bar));
  photo.find(".others").textContent = (count ? `${counted(count, "other concept")} had ${percent(weight)}. ` : "") + "Choose any word above.";
  showConcept(photo, attention[0]?.[0] ?? photo.concepts[0]?.word);
}

function listConcepts(photo) {
  const list = photo.find(".concepts");
  const chips = photo.concepts.map(({ word }) => choice(`concept-${photo.number}`, word, () => showConcept(photo, word), word));
  const later = chips.slice(FIRST_CONCEPTS);
  list.append(...chips);
  if (!later.length) return;
  const more = list.appendChild(element("button", "", `${later.length} more`));
  // A checked radio button that is hidden would take its whole group out of the tab order.
  for (const chip of later) chip.remove();
  more.addEventListener("click", () => {
    more.replaceWith(...later);
    later[0].control.click();
    later[0].control.focus();
  });
}

function setUpConcepts(photo) {
  if (photo.concepts.length) listConcepts(photo);
  if (!photo.words.some((word) => word.attention.length)) return showConcept(photo, photo.concepts[0]?.word);

  const spelling = (word) => word.piece.trim().toLowerCase();
  const sentence = photo.find(".sentence");
  sentence.setAttribute("role", "radiogroup");
  sentence.setAttribute("aria-label", `Words of sentence ${photo.number}`);
  sentence.replaceChildren();
  photo.words.forEach((word, place) => {
    const label = choice(`word-${photo.number}`, place, () => showWord(photo, place), word.piece.trim());
    label.classList.toggle("inferred", Boolean(conceptOf(photo, spelling(word))));
    sentence.append(/^\s/.test(word.piece) ? " " : "", label);
  });
  // The page opens on the word that owes most to the concept of the same spelling, else on the longest.
  const debts = photo.words.map((word) => new Map(word.attention).get(spelling(word)) ?? 0);
  const merits = debts.some(Boolean) ? debts : photo.words.map((word) => spelling(word).length);
  showWord(photo, merits.indexOf(Math.max(...merits)));
}
