import { expect, test } from "vitest";
import { changeOf, draftOf, priceDraft } from "./draft";

const settings = {
  findings: { off: ["lucky-pass"], reading_tools: ["lookup", "git fetch"], writing_tools: [] },
  models: { house: { input: 3, cached_input: 0, cache_write: null, output: 15 } },
  masking: { personal: true, drop_prompts: false, patterns: ["ID-\\d{2,4}"] },
  retention: { max_age_days: 30, max_size_mb: null },
};
const priced = (rates) => changeOf({ ...draftOf(settings), prices: [{ ...priceDraft("m"), ...rates }] }).models;

test("settings that are not touched are saved as they were", () => {
  expect(changeOf(draftOf(settings))).toEqual(settings);
});

test("a price is read as people type it, and a blank one is never zero", () => {
  expect(priced({ input: "0,25", output: "$2" }).m).toMatchObject({ input: 0.25, output: 2, cached_input: null });
  expect(priced({})).toEqual({});
  expect(() => priced({ input: "3" })).toThrow("needs an input and an output price");
  expect(() => priced({ input: "3", output: "lots" })).toThrow("“lots” is not a number");
});

test("a price that is no plain number is never guessed", () => {
  expect(() => priced({ input: "1,000", output: "1" })).toThrow("write 1000 or 1.000");
  for (const input of ["$", "0x10", "1,000.5", "-1", "."])
    expect(() => priced({ input, output: "1" })).toThrow("not a number");
  expect(priced({ input: "0,075", output: "$ .5" }).m).toMatchObject({ input: 0.075, output: 0.5 });
});

test("a limit that would forget every run is refused", () => {
  expect(() => changeOf({ ...draftOf(settings), maxAgeDays: "0" })).toThrow("from 1 up");
});
