// Draws what network.py describes. vis-network paints on a canvas, so names and labels stay text.
export default function ({ parentElement, data, setTriggerValue }) {
  const container = parentElement.querySelector(".network");
  const ink = getComputedStyle(container).color;
  const paper = getComputedStyle(container).getPropertyValue("--st-background-color").trim();
  const font = { color: ink, strokeColor: paper, strokeWidth: 4, face: "sans-serif" };
  const network = new globalThis.vis.Network(
    container,
    { nodes: data.nodes, edges: data.edges },
    {
      physics: false,
      nodes: { font: { ...font, size: 15 }, widthConstraint: { maximum: 150 } },
      edges: {
        font: { ...font, size: 11, align: "middle" },
        color: { color: "#8b949e", highlight: "#14a396", hover: "#14a396", opacity: 0.55 },
        arrows: { to: { scaleFactor: 0.5 } },
        smooth: false,
      },
      interaction: { hover: true },
    },
  );
  network.on("click", ({ nodes }) => nodes.length && setTriggerValue("clicked", nodes[0]));
  network.on("afterDrawing", () => {
    const places = Object.entries(network.getPositions());
    container.dataset.drawn = JSON.stringify(
      Object.fromEntries(places.map(([id, place]) => [id, network.canvasToDOM(place)])),
    );
  });
  return () => network.destroy();
}
