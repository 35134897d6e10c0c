// How a node looks. Names are painted on the canvas and never become HTML. The colours suit light and dark pages.

const FILLS = { chance: "#dcebf7", decision: "#fde8c4", utility: "#d3f0e3" };
const INK = "#1b2430", LINE = "#7f8b99", BAR = "#8dbce0", ACCENT = "#2f8fd8", OBSERVED = "#f0c94a", WARNING = "#d55e00";
const TITLE_FONT = "14px sans-serif", BAR_FONT = "12px sans-serif";
const TITLE_HEIGHT = 32, BAR_HEIGHT = 17, BAR_WIDTH = 136;
const ruler = document.createElement("canvas").getContext("2d");

const cut = (text, most) => (text.length > most ? text.slice(0, most - 1) + "…" : text);

function percent(p) {
  if (p === null) return "";
  if (p > 0 && p < 0.0005) return "<0.1%";
  if (p < 1 - 1e-12 && p > 0.9995) return ">99.9%";
  return `${+(100 * p).toFixed(1)}%`;
}

// A node with its title, the lines under it and its size.
function measured(node, longest) {
  const title = (node.sensor ? "◉ " : "") + cut(node.text, longest);
  const bars = node.bars ?? (node.observed ? [[node.observed, 1]] : []);
  const lines = bars.length + (node.more > 0);
  ruler.font = TITLE_FONT;
  const width = Math.max(ruler.measureText(title).width + 20, lines ? BAR_WIDTH : 64);
  return { ...node, title, bars, width, height: TITLE_HEIGHT + (lines ? lines * BAR_HEIGHT + 7 : 0) };
}

// The state whose bar lies `down` pixels below the node's centre, if any.
function stateAt(node, down) {
  return node.bars[Math.floor((down + node.height / 2 - TITLE_HEIGHT) / BAR_HEIGHT)]?.[0];
}

function inkOn(fill) {
  const [r, g, b] = [1, 3, 5].map((i) => parseInt(fill.slice(i, i + 2), 16));
  return 0.299 * r + 0.587 * g + 0.114 * b < 135 ? "#ffffff" : INK;
}

function outline(ctx, { kind, width, height }) {
  const x = width / 2, y = height / 2;
  ctx.beginPath();
  if (kind !== "utility") return ctx.roundRect(-x, -y, width, height, kind === "chance" ? TITLE_HEIGHT / 2 : 0);
  for (const corner of [[-x, 0], [12 - x, -y], [x - 12, -y], [x, 0], [x - 12, y], [12 - x, y]]) ctx.lineTo(...corner);
  ctx.closePath();
}

function paintNode(ctx, node, { x, y }, selected, scale) {
  const fill = node.colour ?? FILLS[node.kind], top = -node.height / 2;
  ctx.save();
  ctx.translate(x, y);
  outline(ctx, node);
  ctx.fillStyle = fill;
  ctx.fill();
  ctx.lineWidth = selected || node.marked || node.unfinished ? Math.max(3, 2 / scale) : 1;
  ctx.strokeStyle = node.unfinished ? WARNING : selected || node.marked ? ACCENT : LINE;
  ctx.setLineDash(node.unfinished ? [6, 3] : []);
  ctx.stroke();
  if (scale > 0.25) {
    Object.assign(ctx, { font: TITLE_FONT, textAlign: "center", textBaseline: "middle", fillStyle: inkOn(fill) });
    ctx.fillText(node.title, 0, top + TITLE_HEIGHT / 2 + 1);
    paintBars(ctx, node, top + TITLE_HEIGHT);
  }
  ctx.restore();
}

function paintBars(ctx, node, top) {
  const left = 8 - node.width / 2, width = node.width - 16;
  ctx.font = BAR_FONT;
  node.bars.forEach(([state, p], row) => {
    const y = top + row * BAR_HEIGHT;
    ctx.fillStyle = "#ffffff";
    ctx.fillRect(left, y, width, BAR_HEIGHT - 2);
    ctx.fillStyle = state === node.observed ? OBSERVED : BAR;
    ctx.fillRect(left, y, width * p, BAR_HEIGHT - 2);
    Object.assign(ctx, { fillStyle: INK, textAlign: "left" });
    ctx.fillText(cut(state, Math.floor((width - 42) / 6)), left + 3, y + 8);
    ctx.textAlign = "right";
    ctx.fillText(state === node.observed ? "known" : percent(p), left + width - 3, y + 8);
  });
  if (node.more > 0) ctx.fillText(`${node.more} more`, left + width - 3, top + node.bars.length * BAR_HEIGHT + 8);
}

function paintLine(ctx, from, to) {
  ctx.save();
  Object.assign(ctx, { strokeStyle: ACCENT, lineWidth: 2 });
  ctx.setLineDash([6, 4]);
  ctx.stroke(new Path2D(`M ${from.x} ${from.y} L ${to.x} ${to.y}`));
  ctx.restore();
}

// How far to stretch the saved positions, across and down, so that the names come out as large as `room` allows
// with no two nodes overlapping. Positions that already fit are left alone.
function stretchFor(nodes, room) {
  const least = 0.25, most = 3.5, needs = [];
  nodes.forEach((a, i) => {
    for (let j = 0; j < i; j++) {
      const b = nodes[j], joined = a.parents.includes(b.id) || b.parents.includes(a.id);
      const across = ((a.width + b.width) / 2 + (joined ? 22 : 6)) / Math.abs(a.at[0] - b.at[0]);
      const down = ((a.height + b.height) / 2 + (joined ? 22 : 4)) / Math.abs(a.at[1] - b.at[1]);
      if (Math.min(across, down) > least && Math.min(across, down) <= most) needs.push([across, down]);
    }
  });
  const spans = [0, 1].map((axis) => nodes.map((node) => node.at[axis])).map((at) => Math.max(...at) - Math.min(...at));
  const sizes = ["width", "height"].map((side) => Math.max(...nodes.map((node) => node[side])));
  for (let scale = 1; scale > 0.01; scale *= 0.96) {
    for (const cap of [1, 1.5, 2, most]) {
      const [x, y] = spans.map((span, i) => Math.max(least, Math.min(cap, (room[i] / scale - sizes[i]) / (span || 1))));
      if (needs.every(([across, down]) => across <= x || down <= y)) return [x, y];
    }
  }
  return [1, 1];
}
