/** The Overview, across the filtered runs. */
export function OverviewView() {
  return null;
}
