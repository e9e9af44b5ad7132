// Shows the pictures that Copyscope drew for this page. It draws no timeline itself: each level of zoom is a
// ready picture, with the boxes of its bars. Text from a session is only ever set as text.
"use strict";

// One turn of a wheel, or one pinch, sends many events.
const millisecondsBetweenZooms = 250;
// A picture is scaled to fit the screen. Below this its text is too small, and above that too large.
const leastScale = 0.6;
const mostScale = 1.2;

function make(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

async function unpack(holder) {
  const bytes = Uint8Array.from(atob(holder.querySelector("script").textContent), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function addressOf(svg) {
  return URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
}

class Timeline {
  constructor(holder, data) {
    this.data = data;
    const controls = make("div", holder, { className: "controls" });
    this.places = make("select", controls, { ariaLabel: "Part of the run", hidden: data.places.length < 2 });
    for (const place of data.places) make("option", this.places, { textContent: place.name });
    this.wider = make("button", controls, { textContent: "+", ariaLabel: "Zoom in" });
    this.narrower = make("button", controls, { textContent: "−", ariaLabel: "Zoom out" });
    make("span", controls, {
      className: "muted",
      textContent: "Point at a bar for details. Keys: + and − zoom, arrows move, comma and full stop go from bar to bar.",
    });
    this.stage = make("div", holder, { className: "stage" });
    this.scroller = make("div", this.stage, { className: "scroller", tabIndex: 0, role: "group", ariaLabel: "Timeline" });
    this.sheet = make("div", this.scroller, { className: "sheet" });
    this.picture = make("img", this.sheet, { alt: "Timeline", draggable: false });
    this.outline = make("div", this.sheet, { className: "outline", hidden: true });
    this.labels = make("div", this.stage, { className: "labels" });
    this.labelPicture = make("img", this.labels, { alt: "" });
    this.tip = make("div", this.stage, { className: "tip", hidden: true, role: "status" });
    this.legend = make("img", holder, { className: "legend", alt: "Legend" });
    this.listen();
    this.goTo(0);
  }

  listen() {
    const { scroller } = this;
    this.places.onchange = () => this.goTo(this.places.selectedIndex);
    this.wider.onclick = () => this.zoom(1);
    this.narrower.onclick = () => this.zoom(-1);
    scroller.ondblclick = (event) => this.zoom(event.shiftKey ? -1 : 1, event.clientX);
    scroller.onkeydown = (event) => this.press(event);
    scroller.onpointerdown = (event) => this.pointAt(event);
    scroller.onpointerleave = (event) => event.pointerType === "mouse" && this.show(null);
    scroller.onpointermove = (event) => {
      if (event.pointerType !== "mouse") return;
      if (event.buttons) scroller.scrollLeft -= event.movementX;
      this.pointAt(event);
    };
    scroller.onscroll = () => this.show(this.box);
    scroller.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return;
      event.preventDefault();
      if (event.timeStamp - (this.lastZoom ?? -Infinity) < millisecondsBetweenZooms) return;
      this.lastZoom = event.timeStamp;
      this.zoom(event.deltaY < 0 ? 1 : -1, event.clientX);
    }, { passive: false });
    new ResizeObserver(() => this.stage.clientWidth && this.stage.clientWidth !== this.room && this.goTo(this.place))
      .observe(this.stage);
  }

  goTo(place) {
    this.place = this.places.selectedIndex = place;
    this.levels = this.data.places[place].levels;
    this.room = this.stage.clientWidth || this.levels[1].width;
    // The level that fits the screen is the widest whose text would not become too small.
    this.first = this.room < leastScale * this.levels[1].width ? 0 : 1;
    this.scale = Math.min(mostScale, this.room / this.levels[this.first].width);
    this.legend.src = addressOf(this.data.legends[this.first]);
    this.legend.style.width = `${this.levels[this.first].width * this.scale}px`;
    this.setLevel(this.first);
    this.scroller.scrollLeft = 0;
  }

  setLevel(level) {
    this.level = level;
    const own = this.levels[level];
    this.picture.src = own.address ??= addressOf(own.svg);
    this.labelPicture.src = this.levels[0].address ??= addressOf(this.levels[0].svg);
    this.picture.style.width = this.sheet.style.width = `${own.width * this.scale}px`;
    this.picture.style.height = this.labelPicture.style.height = `${own.height * this.scale}px`;
    this.labels.style.width = `${(this.data.left - 1) * this.scale}px`;
    this.labels.hidden = level === this.first;
    this.wider.disabled = level === this.levels.length - 1;
    this.narrower.disabled = level === this.first;
    this.show(null);
  }

  // The moment under `clientX`, or else the one in the middle, stays where it is.
  zoom(by, clientX) {
    const level = this.level + by;
    if (level < this.first || level >= this.levels.length) return;
    const left = this.data.left * this.scale;
    const x = clientX === undefined ? (left + this.room) / 2 : clientX - this.scroller.getBoundingClientRect().left;
    const tracks = () => this.levels[this.level].width - this.data.left - this.data.right;
    const share = (this.scroller.scrollLeft + x - left) / tracks();
    this.setLevel(level);
    this.scroller.scrollLeft = share * tracks() + left - x;
    if (this.wider.disabled || this.narrower.disabled) this.scroller.focus({ preventScroll: true });
  }

  pointAt(event) {
    const sheet = this.sheet.getBoundingClientRect();
    const x = (event.clientX - sheet.left) / this.scale;
    const y = (event.clientY - sheet.top) / this.scale;
    const onLabels = x - this.scroller.scrollLeft / this.scale < this.data.left;
    const holds = ([left, top, width, height]) => x >= left - 1 && x <= left + width + 1 && y >= top && y <= top + height;
    this.show(onLabels ? null : this.levels[this.level].boxes.find(holds));
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const actions = {
      "+": () => this.zoom(1),
      "=": () => this.zoom(1),
      "-": () => this.zoom(-1),
      ".": () => this.step(1),
      ",": () => this.step(-1),
      ArrowDown: () => this.changeRow(1),
      ArrowUp: () => this.changeRow(-1),
      ArrowRight: () => (this.scroller.scrollLeft += this.room / 5),
      ArrowLeft: () => (this.scroller.scrollLeft -= this.room / 5),
      Home: () => this.goTo(this.place),
      Escape: () => this.show(null),
    };
    if (!Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  }

  // Where the keys start from: the outlined bar, or else the left edge of the view, above all rows.
  here() {
    return this.box ?? [this.scroller.scrollLeft / this.scale + this.data.left - 1, -1];
  }

  step(by) {
    if (!this.box) return this.changeRow(1);
    const row = this.levels[this.level].boxes.filter((box) => box[1] === this.box[1]).sort((a, b) => a[0] - b[0]);
    this.reveal(row[row.indexOf(this.box) + by]);
  }

  changeRow(by) {
    const [x, y] = this.here();
    const others = this.levels[this.level].boxes.filter((box) => (box[1] - y) * by > 0);
    others.sort((a, b) => (a[1] - b[1]) * by || Math.abs(a[0] - x) - Math.abs(b[0] - x));
    this.reveal(others[0]);
  }

  reveal(box) {
    if (!box) return;
    const x = box[0] * this.scale - this.scroller.scrollLeft;
    if (x < this.data.left * this.scale || x > this.room - 20) this.scroller.scrollLeft += x - (this.room + this.data.left) / 2;
    this.show(box);
  }

  show(box) {
    this.box = box;
    this.outline.hidden = this.tip.hidden = !box;
    if (!box) return;
    const [left, top, width, height] = box.map((pixels) => pixels * this.scale);
    Object.assign(this.outline.style, { left: `${left}px`, top: `${top}px`, width: `${width}px`, height: `${height}px` });
    const [title, meaning, ...facts] = this.data.items[box[4]];
    this.tip.replaceChildren();
    make("b", this.tip, { textContent: title });
    if (meaning) make("p", this.tip, { textContent: meaning });
    const list = make("dl", this.tip);
    facts.forEach((text, index) => make(index % 2 ? "dd" : "dt", list, { textContent: text }));
    this.tip.style.top = `${top + height + 6}px`;
    this.tip.style.left = "0";
    this.tip.style.left = `${Math.max(0, Math.min(left - this.scroller.scrollLeft, this.room - this.tip.offsetWidth))}px`;
  }
}

const timelines = new Map();

function timelineOf(run) {
  if (!timelines.has(run)) {
    const holder = run.querySelector(".timeline");
    timelines.set(run, unpack(holder).then((data) => {
      for (const code of run.querySelectorAll(".code")) code.textContent = data.code;
      return new Timeline(holder, data);
    }));
  }
  return timelines.get(run);
}

function showRun(run) {
  const sweep = run.closest(".sweep");
  const values = JSON.parse(run.dataset.values);
  for (const each of sweep.querySelectorAll(".run")) each.hidden = each !== run;
  for (const list of sweep.querySelectorAll(".chooser select")) list.value = values[list.name];
  timelineOf(run);
}

// Not every combination has a timeline, so the other parameters give way to the one that was just chosen.
function chooseBy(changed) {
  const sweep = changed.closest(".sweep");
  const lists = [...sweep.querySelectorAll(".chooser select")];
  const fit = (run) => {
    const values = JSON.parse(run.dataset.values);
    const agreeing = lists.filter((list) => values[list.name] === list.value);
    return agreeing.length + (agreeing.includes(changed) ? lists.length : 0);
  };
  showRun([...sweep.querySelectorAll(".run")].reduce((best, run) => (fit(run) > fit(best) ? run : best)));
}

function followAddress() {
  const run = document.getElementById(location.hash.slice(1));
  if (!run) return;
  showRun(run);
  run.scrollIntoView();
}

for (const holder of document.querySelectorAll(".picture")) {
  unpack(holder).then((data) => make("img", holder, { src: addressOf(data.svg), alt: data.words }));
  // On a narrow screen a picture is shown whole, until it is tapped.
  holder.onclick = () => holder.classList.toggle("large");
  holder.onkeydown = (event) => event.key === "Enter" && holder.click();
}
for (const list of document.querySelectorAll(".chooser select")) list.onchange = () => chooseBy(list);
for (const button of document.querySelectorAll("[data-place]")) {
  button.onclick = async () => {
    const timeline = await timelineOf(button.closest(".run"));
    timeline.goTo(Number(button.dataset.place));
    timeline.scroller.focus();
  };
}
for (const sweep of document.querySelectorAll(".sweep")) {
  const run = sweep.querySelector("[data-first]") ?? sweep.querySelector(".run");
  if (run) showRun(run);
}
addEventListener("hashchange", followAddress);
followAddress();
