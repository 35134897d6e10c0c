// The diagram's behaviour. vis-network does arcs, dragging and zoom; its nodes are invisible boxes that painting.js
// paints over. Nothing is changed here: each gesture goes to Python as an event and comes back as a new model.

const placing = (kind) => `Click where the ${kind} node goes, type its name and press Enter.`;
const HINTS = {
  move: "Click a node to edit it, double-click to rename it. ◉ marks a sensor.",
  beliefs: "Click a state to set it as evidence; click it again to clear it. ◉ marks a sensor.",
  arc: "Drag from the parent to the child, or click one and then the other. Esc ends.",
  chance: placing("chance"),
  decision: placing("decision"),
  utility: placing("utility"),
};
const OPTIONS = {
  physics: false,
  layout: { improvedLayout: false },
  nodes: { shape: "box", label: " ", margin: 1, borderWidth: 0, font: { size: 1 }, color: "rgba(0,0,0,0)", chosen: false },
  edges: { arrows: { to: { enabled: true, scaleFactor: 0.7 } }, smooth: false, color: { color: LINE, highlight: ACCENT } },
  interaction: { multiselect: true, zoomSpeed: 0.6 },
};

class Diagram {
  nodes = new Map();
  stretch = [1, 1];
  waiting = [];
  count = 0;

  constructor(root, data) {
    this.root = root;
    this.stage = root.querySelector(".stage");
    this.nameBox = root.querySelector(".name");
    this.stage.style.height = `${data.height}px`;
    this.boxes = new vis.DataSet();
    this.arcs = new vis.DataSet();
    this.network = new vis.Network(this.stage, { nodes: this.boxes, edges: this.arcs }, OPTIONS);
    this.network.on("afterDrawing", (ctx) => this.paint(ctx));
    this.network.on("resize", () => requestAnimationFrame(() => this.steered || this.fit()));
    root.classList.toggle("editable", data.editable);
    this.listenForLooking();
    if (data.editable) this.listenForEditing();
  }

  listenForLooking() {
    const { root, stage, network } = this, search = root.querySelector(".search");
    for (const button of root.querySelectorAll("[data-act]")) button.onclick = () => this[button.dataset.act]();
    // The wheel scrolls the page until the diagram has been clicked.
    const wheel = (event) => event.ctrlKey || root.matches(":focus-within") || event.stopPropagation();
    stage.addEventListener("wheel", wheel, true);
    // Streamlit's own hotkeys must not hear a name being typed.
    root.addEventListener("keydown", (event) => event.target.tagName === "INPUT" && event.stopPropagation());
    stage.addEventListener("pointerdown", () => root.focus({ preventScroll: true }));
    stage.addEventListener("pointermove", (event) => {
      const node = this.nodes.get(network.getNodeAt(this.pointer(event)));
      stage.title = node ? [...new Set([node.text, node.id, node.about])].join("\n").trim() : "";
    });
    for (const gesture of ["zoom", "dragStart"]) network.on(gesture, () => (this.steered = true));
    search.onfocus = () => search.list.replaceChildren(...[...this.nodes.values()].map((n) => new Option(n.text, n.id)));
    search.onkeydown = (event) => event.key === "Enter" && this.find(search.value);
    search.oninput = (event) => {
      search.setCustomValidity("");
      const picked = [undefined, "insertReplacementText"].includes(event.inputType);
      if (picked) this.find(search.value);
    };
  }

  listenForEditing() {
    const { root, stage, network } = this;
    for (const button of root.querySelectorAll("[data-tool]")) button.onclick = () => this.use(button.dataset.tool);
    root.onkeydown = (event) => {
      if (event.target.tagName === "INPUT") return;
      if (event.key === "Delete" || event.key === "Backspace") this.remove();
      if (event.key === "Escape") this.use("move");
    };
    network.on("click", (click) => this.clicked(click));
    network.on("doubleClick", ({ nodes: [id], pointer }) => {
      if (this.tool !== "move" || !this.nameBox.hidden) return;
      if (id === undefined) this.place("chance", pointer);
      else if (!this.stateUnder(id, pointer)) this.rename(id);
    });
    network.on("dragEnd", ({ nodes }) => {
      if (this.tool !== "move" || !nodes.length) return;
      for (const id of nodes) this.nodes.get(id).at = this.saved(network.getPosition(id));
      this.send({ do: "move", to: nodes.map((id) => [id, this.nodes.get(id).at]) });
      if (nodes.length === 1) this.select(nodes[0]);
    });
    for (const type of ["pointerdown", "pointermove", "pointerup"]) {
      stage.addEventListener(type, (event) => this.tool === "arc" && this.drawArc(type, this.pointer(event)));
    }
  }

  update({ data, setTriggerValue }) {
    Object.assign(this, { data, setTriggerValue });
    this.stage.style.height = `${data.height}px`;
    this.count = Math.max(this.count, data.handled ?? 0);
    this.waiting = this.waiting.filter((event) => event.number > data.handled);
    if (this.waiting.length) return setTriggerValue("events", this.waiting);
    const old = this.nodes, nodes = data.nodes.map((node) => measured(node, data.longest));
    const hasBars = data.nodes.some((node) => node.bars);
    const moved = nodes.filter((node) => `${node.at}` !== `${old.get(node.id)?.at}`).length;
    const afresh = !this.tool || this.arranging || hasBars !== this.hasBars || moved > Math.max(1, nodes.length / 2);
    Object.assign(this, { hasBars, arranging: false, nodes: new Map(nodes.map((node) => [node.id, node])) });
    if (afresh) this.fit();
    this.placeBoxes();
    mirror(this.arcs, nodes.flatMap((node) => node.parents.map((parent) => arc(parent, node))));
    if (data.selected !== this.selected) {
      this.network.selectNodes(data.selected ? [data.selected] : []);
      if (data.selected && !afresh && !this.inView(data.selected)) this.show(data.selected);
      this.selected = data.selected;
    }
    if (!this.tool) this.use("move");
    this.refresh();
  }

  placeBoxes() {
    const boxes = [...this.nodes.values()].map(({ id, at, width, height }) => {
      const [x, y] = at.map((value, axis) => value * this.stretch[axis]);
      return { id, x, y, widthConstraint: width, heightConstraint: height };
    });
    mirror(this.boxes, boxes);
    return boxes;
  }

  saved({ x, y }) {
    return [x, y].map((value, axis) => Math.round(value / this.stretch[axis]));
  }

  pointer(event) {
    const { left, top } = this.stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  }

  send(event) {
    this.waiting = [...this.waiting, { ...event, number: ++this.count }];
    this.setTriggerValue("events", this.waiting);
  }

  paint(ctx) {
    const { network } = this, selected = new Set(network.getSelectedNodes()), scale = network.getScale();
    if (this.nodes.has(this.arcFrom)) paintLine(ctx, network.getPosition(this.arcFrom), this.arcTo);
    for (const [id, node] of this.nodes) {
      if (this.boxes.get(id)) paintNode(ctx, node, network.getPosition(id), selected.has(id), scale);
    }
  }

  refresh() {
    const { nodes, edges } = this.network.getSelection();
    this.root.querySelector("[data-act=remove]").disabled = !nodes.length && !edges.length;
    this.root.querySelector(".hint").textContent = HINTS[this.tool === "move" && this.hasBars ? "beliefs" : this.tool];
    this.network.redraw();
  }

  use(tool) {
    Object.assign(this, { tool, arcFrom: undefined });
    this.root.classList.toggle("drawing", tool !== "move");
    for (const button of this.root.querySelectorAll("[data-tool]")) button.ariaPressed = button.dataset.tool === tool;
    this.network.setOptions({ interaction: { dragNodes: tool === "move", dragView: tool !== "arc" } });
    this.refresh();
  }

  clicked({ pointer }) {
    const id = this.network.getNodeAt(pointer.DOM);
    if (this.tool in FILLS) this.place(this.tool, pointer);
    else if (this.tool === "move" && id !== undefined) {
      const state = this.stateUnder(id, pointer);
      if (state !== undefined) this.send({ do: "observe", node: id, state });
      this.select(id);
    }
    this.refresh();
  }

  stateUnder(id, pointer) {
    return stateAt(this.nodes.get(id), pointer.canvas.y - this.network.getPosition(id).y);
  }

  select(id) {
    if (this.data.editable && id !== this.selected) this.send({ do: "select", node: (this.selected = id) });
  }

  drawArc(gesture, pointer) {
    const id = this.network.getNodeAt(pointer);
    this.arcTo = this.network.DOMtoCanvas(pointer);
    if (gesture === "pointerdown") this.arcFrom ??= id;
    if (this.arcFrom === undefined) return;
    if (gesture === "pointerup" && id !== this.arcFrom) {
      if (id !== undefined) this.send({ do: "arc", parent: this.arcFrom, child: id });
      this.arcFrom = undefined;
    }
    this.network.redraw();
  }

  place(kind, pointer) {
    this.use("move");
    this.steered = true;
    this.ask("", pointer.DOM, (name) => this.send({ do: "add", kind, name, at: this.saved(pointer.canvas) }));
  }

  rename(id) {
    const { text } = this.nodes.get(id), where = this.network.canvasToDOM(this.network.getPosition(id));
    this.ask(text, where, (name) => name && name !== text && this.send({ do: "rename", node: id, name }));
  }

  // A name typed in place. Leaving the box accepts it; only Esc throws it away.
  ask(value, { x, y }, accept) {
    const box = this.nameBox;
    const close = (keep) => {
      box.onblur = null;
      box.hidden = true;
      if (keep) accept(box.value.trim());
    };
    Object.assign(box, { value, hidden: false, placeholder: "Name", onblur: null });
    Object.assign(box.style, { left: `clamp(85px, ${x}px, 100% - 85px)`, top: `${y}px` });
    box.onkeydown = ({ key }) => (key === "Enter" || key === "Escape") && close(key === "Enter");
    setTimeout(() => {
      box.focus({ preventScroll: true });
      box.select();
      box.onblur = () => close(true);
    });
  }

  remove() {
    const { nodes, edges } = this.network.getSelection();
    const arcs = nodes.length ? [] : edges.map((id) => JSON.parse(id));
    if (nodes.length || arcs.length) this.send({ do: "delete", nodes, arcs });
    this.network.unselectAll();
    this.selected = undefined;
  }

  arrange() {
    this.arranging = true;
    this.send({ do: "layout" });
  }

  // The node of that name, or else the next whose name or label holds the text.
  find(typed) {
    const wanted = typed.trim().toLowerCase(), search = this.root.querySelector(".search");
    if (!wanted) return;
    const hits = [...this.nodes.values()].filter((n) => `${n.id}\n${n.text}`.toLowerCase().includes(wanted));
    const next = hits[(hits.findIndex((n) => n.id === this.found) + 1) % hits.length];
    this.found = (hits.find((n) => n.id.toLowerCase() === wanted) ?? next)?.id;
    search.setCustomValidity(hits.length ? "" : "No node has that in its name.");
    if (!search.reportValidity()) return;
    this.network.selectNodes([this.found]);
    this.show(this.found);
    this.select(this.found);
    this.refresh();
  }

  inView(id) {
    const { x, y } = this.network.canvasToDOM(this.network.getPosition(id));
    return x > 0 && y > 0 && x < this.stage.clientWidth && y < this.stage.clientHeight;
  }

  show(id) {
    this.steered = true;
    this.network.focus(id, { scale: Math.max(this.network.getScale(), 0.9) });
  }

  fit() {
    const room = [this.stage.clientWidth - 16, this.stage.clientHeight - 16];
    this.steered = false;
    if (!this.nodes.size || room[0] <= 0) return;
    this.stretch = stretchFor([...this.nodes.values()], room);
    const boxes = this.placeBoxes();
    const span = (at, size) => {
      const ends = boxes.flatMap((box) => [box[at] - box[size] / 2, box[at] + box[size] / 2]);
      return [(Math.min(...ends) + Math.max(...ends)) / 2, Math.max(...ends) - Math.min(...ends)];
    };
    const [x, width] = span("x", "widthConstraint"), [y, height] = span("y", "heightConstraint");
    const scale = Math.min(1.1, room[0] / width, room[1] / height);
    this.network.moveTo({ position: { x, y }, scale });
  }

  zoomIn(factor = 1.4) {
    this.steered = true;
    this.network.moveTo({ scale: this.network.getScale() * factor });
  }

  zoomOut() {
    this.zoomIn(1 / 1.4);
  }
}

// An arc into a decision is dashed: it says what is known, not what is caused.
function arc(from, { id: to, kind }) {
  return { id: JSON.stringify([from, to]), from, to, dashes: kind === "decision" };
}

// Make a DataSet hold these items, touching only those that changed.
function mirror(set, items) {
  const ids = new Set(items.map((item) => item.id));
  const changed = (item, old) => !old || Object.keys(item).some((key) => item[key] !== old[key]);
  set.remove(set.getIds().filter((id) => !ids.has(id)));
  set.update(items.filter((item) => changed(item, set.get(item.id))));
}

export default function (component) {
  const root = component.parentElement.querySelector(".diagram");
  const draw = () => (root.diagram ??= new Diagram(root, component.data)).update(component);
  if (window.vis) draw();
  else window.addEventListener("vis-ready", draw, { once: true });
  // Streamlit takes the element off the page after this runs, and only if the visitor has left the page.
  return () => setTimeout(() => root.isConnected || root.diagram?.network.destroy());
}
