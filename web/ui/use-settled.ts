import { useEffect, useState } from 'react';

/** The value, once typing has paused. */
export function useSettled(value: string): string {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(setSettled, 200, value);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
