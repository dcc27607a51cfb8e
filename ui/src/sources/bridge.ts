import type { SourcesRequest } from "../bindings/SourcesRequest";
import { area } from "../bridge/area";

export const sources = area<SourcesRequest>("sources");
