import type { GraphRequest } from "../bindings/GraphRequest";
import { area } from "../bridge/area";

export const graph = area<GraphRequest>("graph");

/** The figure that colours the nodes. */
export type Measure = "latency" | "cost";
