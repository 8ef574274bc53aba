import { createHash } from 'node:crypto';

/** Choices that depend only on the name, so that each actor of a seeded run has its own sequence. */
export function randomFor(name) {
  let drawn = 0;
  const fraction = () => createHash('sha256').update(`${name} ${drawn++}`).digest().readUInt32BE() / 2 ** 32;
  const between = (least, most) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (probability) => fraction() < probability,
    pick: (items) => items[between(0, items.length - 1)],
    /** Draws each key as often as its count before it draws any again, so that a short run has every kind too. */
    deck(counts) {
      const cards = [];
      return () => {
        if (cards.length === 0) cards.push(...Object.entries(counts).flatMap(([key, count]) => Array(count).fill(key)));
        return cards.splice(between(0, cards.length - 1), 1)[0];
      };
    },
  };
}
