/** The figure that colours the nodes. */
export type Measure = "latency" | "cost";
