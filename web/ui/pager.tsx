import { useState } from 'react';

/** One page at a time, so that keeping a list current costs one request however far the user has gone. */
export function usePaging(filter = '') {
  const [place, setPlace] = useState({ filter, trail: [] as string[] });
  const trail = place.filter === filter ? place.trail : [];
  return { cursor: trail.at(-1), trail, setTrail: (trail: string[]) => setPlace({ filter, trail }) };
}

export function Pager({ paging, next }: { paging: ReturnType<typeof usePaging>; next: string | null }) {
  const { cursor, trail, setTrail } = paging;
  if (!cursor && !next) return null;
  return (
    <nav className="row end" aria-label="Pages">
      <button type="button" disabled={!cursor} onClick={() => setTrail(trail.slice(0, -1))}>
        Previous
      </button>
      <button type="button" disabled={!next} onClick={() => next && next !== cursor && setTrail([...trail, next])}>
        Next
      </button>
    </nav>
  );
}
