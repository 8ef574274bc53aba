/** What a rule yields for each thing that it has looked at. */
export const HELD = { held: true };

export const broken = (violation) => ({ violation });

/** For what the design allows during a fault. The report counts each reason. */
export const excused = (reason) => ({ excused: reason });

export const heldIf = (condition, explain) => (condition ? HELD : broken(explain()));
