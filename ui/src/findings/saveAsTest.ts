import { act } from "../bridge/api";
import { notify } from "../state/notices";

/** Asks for a folder, and saves the run there as a case for `rastro case run`. */
export async function saveAsTest(run_id: string) {
  const folder = await act("checks.save_case", { run_id });
  if (folder) notify(`Saved as a test in ${folder}. Run it with “rastro case run”.`);
}
