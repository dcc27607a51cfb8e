import type { ReviewRequest } from "../bindings/ReviewRequest";
import { area } from "../bridge/area";

export const review = area<ReviewRequest>("review");
