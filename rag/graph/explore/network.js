// Draws what drawing.py describes. Names and labels are painted on a canvas, so they stay text.
function drawNetwork(container, data, onSelect, onExpand) {
  const ACCENT = "#14a396";
  const style = getComputedStyle(container);
  const ink = style.color;
  const paper = style.getPropertyValue("--st-background-color").trim() || style.backgroundColor;
  const ring = { question: ink, chain: ACCENT };
  const canvas = document.createElement("div");
  const legend = document.createElement("div");
  canvas.style.cssText = "flex: 1; min-height: 0";
  legend.style.cssText = "display: flex; flex-wrap: wrap; gap: 0 14px; padding: 6px 10px; font-size: 13px";
  container.style.cssText += "; display: flex; flex-direction: column";
  container.replaceChildren(canvas, legend);
  for (const [name, colour] of data.legend) {
    const item = legend.appendChild(document.createElement("span"));
    item.append(Object.assign(document.createElement("span"), { textContent: "● " }), name);
    item.firstChild.style.color = colour;
  }

  const nodes = data.nodes.map((node) => ({
    ...node,
    label: undefined,
    borderWidth: node.role ? 3 : 0,
    borderWidthSelected: 4,
    color: {
      background: node.color,
      border: ring[node.role] ?? node.color,
      highlight: { background: node.color, border: ink },
      hover: { background: node.color, border: ink },
    },
  }));
  const edges = data.edges.map((edge, id) => ({
    ...edge,
    id,
    ...(edge.marked && { width: 3, color: { color: ACCENT, opacity: 1 } }),
  }));
  const network = new globalThis.vis.Network(canvas, { nodes, edges }, {
    physics: false,
    layout: { improvedLayout: false },
    edges: {
      color: { color: "#8b949e", highlight: ACCENT, hover: ACCENT, opacity: edges.length > 90 ? 0.45 : 0.8 },
      arrows: { to: { scaleFactor: 0.6 } },
      smooth: false,
    },
    interaction: { hover: true },
  });
  const fit = () => {
    const reach = 130 * Math.sqrt(nodes.length); // a few nodes need not fill the canvas
    const width = Math.min(1.4 * reach, 0.84 * canvas.clientWidth - 40);
    const height = Math.min(reach, canvas.clientHeight - 70);
    for (const { id, x, y } of nodes) network.moveNode(id, x * width, y * height);
    network.moveTo({ position: { x: 0, y: 0 }, scale: 1 });
  };
  fit();
  network.on("resize", fit);

  // Labels keep their size at any zoom. One that would cover another waits for a closer look.
  const weight = (node) => (node.role ? 100 : 0) + node.size;
  const byWeight = [...nodes].sort((a, b) => weight(b) - weight(a));
  let hovered = {};
  network.on("hoverNode", ({ node }) => ((hovered = { node }), network.redraw()));
  network.on("hoverEdge", ({ edge }) => ((hovered = { edge }), network.redraw()));
  network.on("blurNode", () => (hovered = {}));
  network.on("blurEdge", () => (hovered = {}));
  network.on("afterDrawing", (pen) => {
    const positions = Object.entries(network.getPositions());
    const at = new Map(positions.map(([id, place]) => [id, network.canvasToDOM(place)]));
    const scale = network.getScale();
    const taken = [];
    const discs = nodes.map(({ id, size }) => box(at.get(id).x, at.get(id).y, 1.5 * size * scale, 1.5 * size * scale));
    const written = [];
    const write = (text, font, colour, spots, isForced) => {
      pen.font = `${font} sans-serif`;
      const width = pen.measureText(text).width + 4;
      const boxes = spots(width).map(([x, y]) => box(x, y, width, 14));
      const isInside = (b) => b.left >= 0 && b.left + width <= canvas.clientWidth;
      const free = boxes.find((b) => isInside(b) && !taken.some((other) => overlap(b, other)));
      const chosen = free ?? (isForced && boxes[0]);
      if (!chosen) return false;
      taken.push(chosen);
      pen.fillStyle = colour;
      pen.strokeText(text, chosen.x, chosen.y);
      pen.fillText(text, chosen.x, chosen.y);
      return true;
    };
    const writeNode = (node, isForced) => {
      const { x, y } = at.get(node.id);
      const radius = node.size * scale + 2;
      const spots = (width) => {
        const inside = Math.max(width / 2, Math.min(x, canvas.clientWidth - width / 2 - 1));
        const middle = Math.abs(inside - x) < width / 2 ? inside : x; // unless it is out of view
        return [
          [middle, y + radius + 7], [middle, y - radius - 7], [x + radius + width / 2, y], [x - radius - width / 2, y],
        ];
      };
      if (!write(node.caption, `${node.role ? "bold " : ""}13px`, ink, spots, isForced)) return;
      written.push(node.id);
      const last = taken.at(-1);
      const below = () => [[last.x, last.y + (last.y < y ? -14 : 14)]];
      if (node.more && (isForced || node.more >= 3)) write(`${node.more} more`, "11px", "#8b949e", below);
    };
    const writeEdge = (edge, isForced) => {
      const [from, to] = [at.get(edge.from), at.get(edge.to)];
      const along = (t) => [from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)];
      const colour = edge.marked || isForced ? ACCENT : "#7d8794";
      write(edge.caption, "italic 12px", colour, () => [0.5, 0.62, 0.38].map(along), isForced);
    };
    pen.save();
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", lineJoin: "round" });
    Object.assign(pen, { strokeStyle: paper, lineWidth: 4 });
    const chosen = new Set([hovered.node, ...network.getSelectedNodes()]);
    const isUrgent = (node) => chosen.has(node.id) || node.role === "question";
    const isClose = (edge) => edge.marked || chosen.has(edge.from) || chosen.has(edge.to);
    const others = edges.filter((edge) => edge.id !== hovered.edge);
    byWeight.filter(isUrgent).forEach((node) => writeNode(node, true));
    edges.filter((edge) => edge.id === hovered.edge).forEach((edge) => writeEdge(edge, true));
    const rest = byWeight.filter((node) => !isUrgent(node));
    const hubs = nodes.length > 60 ? rest.splice(0, 20) : []; // in a crowd, these may cover a dot
    hubs.forEach((node) => writeNode(node));
    taken.push(...discs);
    rest.forEach((node) => writeNode(node));
    others.filter(isClose).forEach((edge) => writeEdge(edge));
    const hasRoom = edges.length <= 90 * Math.max(1, scale * scale);
    others.filter((edge) => hasRoom && !isClose(edge)).forEach((edge) => writeEdge(edge));
    pen.restore();
    container.dataset.drawn = JSON.stringify(Object.fromEntries(at));
    container.dataset.labelled = written.length;
  });
  network.on("click", (click) => {
    const edge = edges[click.edges[0]];
    if (click.nodes.length || edge) onSelect(click.nodes.length ? click.nodes : [edge.from, edge.to]);
  });
  network.on("doubleClick", (click) => click.nodes.length && onExpand?.(click.nodes[0]));
  network.redraw();
  return network;

  function box(x, y, width, height) {
    return { x, y, left: x - width / 2, top: y - height / 2, width, height };
  }

  function overlap(a, b) {
    const across = a.left < b.left + b.width && b.left < a.left + a.width;
    return across && a.top < b.top + b.height && b.top < a.top + a.height;
  }
}
