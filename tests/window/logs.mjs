// Small ways to write the logs that the tests open.

const START = Date.parse("2026-03-02T10:00:00Z");

export const event = (type, ms, fields = {}) => ({ type, at: new Date(START + ms).toISOString(), ...fields });

/** The two events of a call that succeeds. Its id is its name. */
export function call(kind, name, from, to, request = {}, outcome = {}) {
  return [
    event(`${kind}.${kind === "agent" ? "started" : "requested"}`, from, { call_id: name, [kind]: name, ...request }),
    event(`${kind}.succeeded`, to, { call_id: name, ...outcome }),
  ];
}
