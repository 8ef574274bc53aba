/** Collects the events of one followed change. */
export function recorder() {
  const events = [];
  const of = (type) => events.filter((event) => event.type === type);
  return {
    onEvent: (event) => events.push(event),
    of,
    answers: () => of('answer').map(({ answer }) => answer.outcome),
    log: () =>
      of('log')
        .map(({ text }) => text)
        .join(''),
  };
}
