import type { ChecksRequest } from "../bindings/ChecksRequest";
import { area } from "../bridge/area";

export const checks = area<ChecksRequest>("checks");
