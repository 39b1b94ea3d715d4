/** Bytes on the wire, headers included, for an office of fifty desks. */
export const BYTE_BUDGETS = {
  firstResponse: 14_000,
  wholeApp: { br: 250_000, gzip: 300_000 },
  idlePoll: 200,
  /** On top of the changed desk's own entry, and the same for an office of any size. */
  deltaOverhead: 500,
};
