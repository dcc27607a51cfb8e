/** The Approvals view. */
export function ApprovalsView(_props: { runId: string }) {
  return null;
}
