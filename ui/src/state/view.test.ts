import { beforeEach, expect, test } from "vitest";
import { go, goBack, goForward, select, startOver, viewState } from "./view";

beforeEach(startOver);

test("Back returns to the run and its selection, past steps that replaced each other", () => {
  go({ run: "a", selection: { call: 1 } });
  select({ call: 2 }, { replace: true });
  go({ run: "b" });
  expect(viewState().selection).toEqual({});
  goBack();
  expect(viewState()).toMatchObject({ run: "a", selection: { call: 2 } });
  goForward();
  expect(viewState().run).toBe("b");
});

test("a new step drops what lay ahead", () => {
  go({ run: "a" });
  goBack();
  go({ run: "b" });
  goForward();
  expect(viewState().run).toBe("b");
});
