/** The Graph view. With no run, it shows the graph file in the parameter `graphFile`. */
export function GraphView(_props: { runId: string | null }) {
  return null;
}
