/** `test` where it can run, and otherwise a declarer that prints the line which spec/run.ts counts as a skip. */
export const onlyIf = (possible, test, hint) =>
  possible ? test : (name) => console.log(`skipped: ${name}${hint ? ` (${hint})` : ''}`)
